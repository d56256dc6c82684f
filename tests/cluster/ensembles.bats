#!/usr/bin/env bats
# Many steps at once in one allocation of three nodes, each with four cores of two threads.
# shellcheck disable=SC2016 # the ranks expand their own variables

load cluster

# Notes its host and CPUs as the kernel has them, and stays until it is let go.
step() {
    within_time "$RANKSEAT" "$@" sh -c \
        'echo "$(uname -n):$(eval "$MY_CPUS")" >>seats; exec flock --shared gate true' </dev/null 2>>err 3>&- &
    steps+=($!)
}

@test "twelve one-core steps started at once run on distinct seats, and a thirteenth waits its turn" {
    local steps=() pid gate
    allocate --nodes=3 --exclusive
    exec {gate}>gate
    flock "$gate"
    for _ in {1..12}; do step srun --exact -N 1 -n 1; done
    eventually has_lines 12 seats
    same "$(sort seats | xargs)" "$(echo n{1,2,3}:{0-1,2-3,4-5,6-7})"
    same "$(cat err)" ""

    step jsrun -n 1
    eventually grep -q "waiting for seats" err
    same "$(wc -l <seats)" 12
    flock --unlock "$gate"
    for pid in "${steps[@]}"; do wait "$pid"; done
    same "$(wc -l <seats) $(rankseat ps | wc -l)" "13 1"
}
