#!/usr/bin/env bats
# Moab's verbs when nodes, supervisors and the verbs themselves die.
# shellcheck disable=SC2016,SC2153,SC2154 # the jobs expand their own variables

load ../moab/local

@test "nodes are asked all at once, and one that hangs or refuses is Down" {
    # Neither answers before the other has been asked.
    echo "touch $WORK/a; until [ -e $WORK/b ]; do sleep 0.05; done" >hosts/n1
    echo "touch $WORK/b; until [ -e $WORK/a ]; do sleep 0.05; done" >hosts/n2
    echo 'echo "port 22: Connection refused" >&2; exit 255' >hosts/n3
    site 'Nodes=n[1-3]'
    same "$(moab clusterquery | cut -d' ' -f1,2 | xargs)" "n1 STATE=Idle n2 STATE=Idle n3 STATE=Down"
    same "$(node n3 APROC MESSAGE)" "0 n3 does not answer: port 22: Connection refused"

    echo "echo \$\$ >$WORK/pids; exec sleep 600" >hosts/n1
    site Nodes=n1 NodeTimeout=1
    same "$(node n1 STATE CPROC APROC)" "Down 2 0"
    [ ! -s pids ] || eventually all_gone pids
}

@test "start does not wait for a node, and a job whose node never answers is Idle again" {
    site 'Nodes=n[1-2]'
    same "$(node n2 STATE)" Idle
    echo "until [ -e $WORK/fail ]; do sleep 0.05; done; exit 255" >hosts/n2
    submit Moab.1 <<<'echo ran >>runs'
    start_job Moab.1 n1,n2
    same "$(job Moab.1 STATE)" Running
    touch fail
    eventually job_is Moab.1 Idle
    same "$(job Moab.1 MESSAGE TASKLIST)" "n2 does not answer -"
    start_job Moab.1 n1
    eventually job_is Moab.1 Completed
    same "$(cat runs)" ran
}

@test "a job ends when its supervisor is killed, and frees its seats" {
    site Grace=0
    start_spreading Moab.1
    find_keepers
    kill -KILL "$supervisor"
    eventually all_gone pids
    same "$(node "$HERE" STATE) $(job Moab.1 STATE EXITCODE)" "Idle Removed -1"
    eventually no_job_folders
}

@test "a job ends when its agent is killed" {
    site Grace=1
    start_spreading Moab.1
    find_keepers
    kill -KILL "$agent"
    eventually job_is Moab.1 Removed
    all_gone pids
    no_job_folders
}

@test "when both are killed at once, as by a restart, the next verb clears up" {
    site Grace=0
    start_spreading Moab.1
    find_keepers
    kill -STOP "$agent" "$supervisor"
    kill -KILL "$agent" "$supervisor"
    eventually job_is Moab.1 Removed
    eventually all_gone pids
    eventually no_job_folders
    start_job Moab.1
    same "$(job Moab.1 STATE)" Removed
}

@test "a job ends when its node or its supervisor falls silent" {
    site Grace=0 LostAfter=4 NodeTimeout=10
    start_spreading Moab.1
    find_keepers
    first=$agent
    mv pids pids1
    start_spreading Moab.2
    find_keepers
    kill -STOP "$first" "$supervisor"
    eventually job_is Moab.1 Removed
    eventually all_gone pids
    kill -CONT "$first" "$supervisor"
    eventually job_is Moab.2 Removed
    all_gone pids1
}

@test "a store of another version, or in an open folder, is refused" {
    printf '\0\0\0\x09' | dd of=state/moab/store.db bs=1 seek=60 conv=notrunc status=none
    run -125 moab workloadquery
    mentions "$output" "has schema version 9"
    chmod 755 state/moab
    run -125 moab workloadquery
    mentions "$output" "must be a folder of mode 700"
    rm -r state
}

@test "verbs that run eight at a time and are killed at random points lose no job and start none twice" {
    count=$(sized 400 1000)
    site 'Nodes=n[0-3]' KeepFinished=3600
    echo 'echo "$PBS_JOBID" >>runs' >script
    moab clusterquery >/dev/null
    PATIENCE=$((5 * PATIENCE)) within_time "$BUILD/tests/moab/storm" "${SEED:-1}" "$count" 8 "$BUILD/rankseat-moab" "$ME" "$WORK" >log

    # Moab would go on: it resumes what is suspended, and starts what waits.
    calm() {
        local id state pending=0
        while read -r id state; do
            case $state in
            STATE=Idle) start_job "$id" "n$((pending % 4))" || true ;;
            STATE=Suspended) moab jobresume "$id" || true ;;
            STATE=Running) ;;
            *) continue ;;
            esac
            ((++pending))
        done < <(moab workloadquery | cut -d' ' -f1,2)
        ((pending == 0))
    }
    moab workloadquery | awk -f "$SOURCE/tests/moab/wiki.awk" >after
    eventually calm 2>/dev/null
    moab workloadquery | awk -f "$SOURCE/tests/moab/wiki.awk" >final
    run -0 awk -v count="$count" -f "$SOURCE/tests/moab/storm.awk" log runs after final
    echo "# $output" >&3
    same "$(moab clusterquery | grep -c 'STATE=Idle CPROC=2 APROC=2')" 4
    same "$(ls state/moab)" store.db
}
