#!/usr/bin/env bats
# MPICH, through the PMI-1 server.
# shellcheck disable=SC2016,SC2317 # ranks expand their own variables; checks are called by name

load ../helpers
load ../pmix-server/libraries

under_each_mpich() {
    under_each "mpich4 mpich5" "$@"
}

# A rank's script that says each argument to the server, and prints what comes back.
TALK='exec 5<>"/dev/tcp/${PMI_PORT/://}"
    printf "%s\n" "${@/OWN_ID/$PMI_ID}" >&5
    sed -u "/barrier_out/q; /finalize_ack/q" <&5
    [[ $* != *barrier_in* ]] || { echo cmd=finalize >&5; read -r <&5; }'

@test "MPICH's ranks run as one job, each in its app" {
    check() {
        run -0 rankseat run --strict -O -n 1 "$FEATURES" : -n 3 "$FEATURES"
        same "$(field size); $(field sum); $(field node); $(field app)" \
            "4 4 4 4; 6 6 6 6; 4 4 4 4; 0 1 1 1"
    }
    under_each_mpich check
}

@test "MPI_Abort in MPICH gives the job its code, and names the rank" {
    check() {
        run -42 rankseat run -n 2 "$FEATURES" abort
        mentions "$output" "rank 1 on $(hostname) called MPI_Abort with code 42"
    }
    under_each_mpich check
}

@test "an MPICH rank that exits without MPI_Finalize, or without MPI_Init, ends the job" {
    check() {
        run -1 rankseat run -n 2 "$FEATURES" desert
        mentions "$output" "without calling MPI_Finalize"
        run -1 rankseat run -n 1 "$FEATURES" : -n 1 true
        mentions "$output" "rank 1 on $(hostname) ended without calling MPI_Init"
    }
    under_each_mpich check
}

@test "a rank's script runs one MPICH program after another" {
    check() {
        run -0 rankseat run -O -n 3 sh -c '"$0" && "$0" && "$0"' "$FEATURES"
        same "$(field sum)" "3 3 3 3 3 3 3 3 3"
    }
    under_each_mpich check
}

@test "a wrapper may close every descriptor, and an outer launcher's variables do not count" {
    needs python3
    use_library mpich4
    PMI_FD=0 PMI_SPAWNED=1 PMI_RANK=7 PMI_SIZE=9 run -0 rankseat run -n 2 \
        python3 -c 'import subprocess, sys; sys.exit(subprocess.call(sys.argv[1:]))' "$FEATURES"
    same "$(field size) $(field sum)" "2 2 1 1"
}

@test "MPICH's sessions need no MPI_Init" {
    check() {
        run -0 rankseat run -O -n 3 "$FEATURES" session
        same "$(field sum)" "3 3 3"
    }
    under_each_mpich check
}

@test "a barrier over a group waits for that group alone" {
    run -0 rankseat run -O -n 3 bash -c "[ \$PMI_RANK != 1 ] || exit 0; $TALK" - \
        "cmd=initack pmiid=OWN_ID" "cmd=barrier_in group=0,2:77"
    same "$(grep -c '^cmd=barrier_out tag=77$' <<<"$output")" 2
}

@test "MPICH publishes, looks up and withdraws a name" {
    check() {
        run -0 rankseat run -n 2 "$FEATURES" names
        same "$(field before) $(field after)" "the-port the-port none none"
    }
    under_each_mpich check
}

@test "a crash of MPICH leaves none of its shared memory" {
    use_library mpich5
    start -n 2 sh -c 'echo $$ >>pids; exec "$0" wait' "$FEATURES"
    eventually has_lines 2 out
    local rank segment
    read -r rank <pids
    segment=$(grep -o -m1 '/dev/shm/mpich_shm_[^ ]*' "/proc/$rank/maps")
    [ -e "$segment" ]
    kill -KILL "$rank"
    finish
    [ ! -e "$segment" ]
}

@test "MPICH 5 takes the topology from the launcher" {
    use_library mpich5
    run -0 rankseat run -n 1 sh -c '"$0" && cat "$PMIX_SERVER_TMPDIR/topology.xml"' "$FEATURES"
    mentions "$output" 'type="PU"'
}

@test "scripts find Hydra's variables" {
    run -0 rankseat run -n 2 sh -c 'echo $PMI_RANK/$PMI_SIZE $MPI_LOCALRANKID/$MPI_LOCALNRANKS'
    same "$(sorted)" "0/2 0/2; 1/2 1/2"
}

@test "what the PMI-1 server does not serve is answered at once" {
    run -0 rankseat run -n 1 bash -c "$TALK" - "cmd=initack pmiid=OWN_ID" cmd=dance \
        mcmd=spawn totspawns=2 spawnssofar=1 endcmd mcmd=spawn totspawns=2 spawnssofar=2 endcmd \
        "cmd=get kvsname=x key=missing" cmd=finalize
    same "$(printf '%s; ' "${lines[@]:4}")" "cmd=dance_result rc=-1 msg=not_supported; \
cmd=spawn_result rc=-1 msg=not_supported; cmd=get_result rc=-1 msg=key_not_found; cmd=finalize_ack; "
}

@test "a client without its rank's ID gets no answer, and cannot end the job" {
    local greeting
    for greeting in "cmd=initack pmiid=0" "cmd=initack pmiid=-1" cmd=get_maxes nonsense; do
        run -0 --separate-stderr rankseat run -n 1 bash -c "$TALK; true" - "$greeting" \
            "cmd=abort exitcode=9"
        same "$output" ""
    done
}

@test "another user gets no answer, even with the ID" {
    [ "$(id -u)" = 0 ] || skip "needs root, to be another user"
    "$PROGRAMS/has_sock_diag" || skip "needs a kernel that names the owners of TCP sockets"
    run -0 --separate-stderr rankseat run --no-shim -n 1 setpriv --reuid=65534 \
        bash -c "trap '' PIPE; $TALK; true" - "cmd=initack pmiid=OWN_ID" cmd=finalize
    same "$output" ""
}
