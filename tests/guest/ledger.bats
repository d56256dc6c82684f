#!/usr/bin/env bats
# Launches that race for the guest's sixteen CPUs, and the folders in which they meet.
# shellcheck disable=SC2004,SC2016,SC2034,SC2154 # the ranks expand their own variables, and sharing.bash has others

load guest
load ../launch/sharing

# Under emulation, ranks that poll quickly take the time of all the others.
export NAP=1

# A rank locks a file for each CPU that the kernel allows it, until it dies. So an overlap shows.
write_rank() {
    cat >rank <<'SCRIPT'
while read -r key list; do [ "$key" = Cpus_allowed_list: ] && break; done </proc/self/status
for range in ${list//,/ }; do
    for ((cpu = ${range%-*}; cpu <= ${range#*-}; cpu++)); do
        exec {lock}>>cpu$cpu
        flock -n $lock || echo "$1 on CPU $cpu" >>overlaps
    done
done
echo "$list" >>"$1.seats"
exec sleep "$2"
SCRIPT
}

race() {
    local name=$1 seconds=$2
    shift 2
    "$RANKSEAT" "$@" --when-busy wait --time-limit "$PATIENCE" bash rank "$name" "$seconds" </dev/null 2>"$name.err" 3>&- &
    pids[$name]=$!
}

# bats test_tags=slow
@test "twenty launches that race for the CPUs all finish and never overlap, though some are killed" {
    local requests=('jsrun -n 2' 'run -n 1 -c 3' 'srun --exact -n 1 -c 4' 'mpirun -np 2' 'run -n 2 --cpu-bind=map_cpu:0,9') i
    write_rank
    race gate "$PATIENCE" jsrun -n 1 -c 8 -b rs
    eventually test -s gate.seats
    for ((i = 0; i < 20; i++)); do
        # shellcheck disable=SC2086 # a request is several words
        race $i "$((i == 3 || i == 6 || i == 10 ? PATIENCE : 1))" ${requests[i % 5]}
    done
    for i in 8 17; do
        eventually grep -q waiting $i.err
        send KILL $i
    done
    send KILL gate
    for i in 3 6 10; do
        eventually test -s $i.seats
        send KILL $i
    done
    for ((i = 0; i < 20; i++)); do
        reap $i
        [[ $i =~ ^(3|6|8|10|17)$ ]] && same "$i $status" "$i 137" && continue
        same "$i $status" "$i 0"
        [ -s $i.seats ]
    done 2>/dev/null
    same "$(cat overlaps 2>/dev/null)" ""
    same "$(rankseat ps | wc -l) $(ls -A ledger)" "1 "

    # The same ranks do notice launches that share.
    race holder "$PATIENCE" run -n 1 --cpu-bind=map_cpu:5
    eventually test -s holder.seats
    rankseat run -n 1 --cpu-bind=map_cpu:5 bash rank sharer 0
    same "$(cat overlaps)" "sharer on CPU 5"
}

@test "the ledger is each user's own until the site makes its folder" {
    open_to_nobody
    unset RANKSEAT_RUNTIME_DIR
    hold a jsrun -n 1
    run -0 within_time "${NOBODY[@]}" "$RANKSEAT" jsrun -n 1 sh -c "$MY_CPUS"
    same "$(seats a) $output" "0-1 0-1"
    release a
    same "$(compgen -G '/dev/shm/rankseat-ledger-*')" ""
    mkdir -m 1777 /run/rankseat
    hold b jsrun -n 1
    run -0 within_time "${NOBODY[@]}" "$RANKSEAT" jsrun -n 1 sh -c "$MY_CPUS"
    release b
    rmdir /run/rankseat
    same "$(seats b) $output" "0-1 2-3"

    mkdir -m 777 /dev/shm/rankseat-ledger-0
    run -0 rankseat run -n 1 true
    rmdir /dev/shm/rankseat-ledger-0
    mentions "$output" "others may write to it"
}
