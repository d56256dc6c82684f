#!/usr/bin/env bats
# Launches that share CPUs 0 and 1.
# shellcheck disable=SC2016,SC2034,SC2154 # the ranks expand their own variables, and sharing.bash has others

load ../helpers
load sharing

TWO_CORES=(--topology 'core:2 pu:1')

@test "two launches take a CPU each, ps lists them, and they leave nothing behind" {
    hold a run "${TWO_CORES[@]}" -n 1 -c 1
    hold b run "${TWO_CORES[@]}" -n 1 -c 1
    same "$(seats a) $(seats b) $(cat a.err b.err)" "0 1 "
    same "$(rankseat ps --format json | jq -r '.launches[] | [.pid, .user, .state, .ranks, .program, .hosts[0].cpus] | join(" ")' | sort -k6 | xargs)" \
        "${pids[a]} $(id -un) running 1 sh 0 ${pids[b]} $(id -un) running 1 sh 1"
    release a
    release b
    prints_nothing ls -A ledger
}

@test "a dry run neither sees nor holds seats" {
    planned() { rankseat jsrun "${TWO_CORES[@]}" -n 1 --dry-run --format json | ranks .cpus -; }
    same "$(planned)" 0
    hold a jsrun "${TWO_CORES[@]}" -n 1
    same "$(seats a) $(planned)" "0 0"
}

@test "this machine is one host under each of its names" {
    hold a run "${TWO_CORES[@]}" -n 1 -c 1
    for name in localhost 127.0.0.1 "$(uname -n)"; do
        run -0 rankseat mpirun "${TWO_CORES[@]}" -H "$name" -n 1 sh -c "$MY_CPUS"
        same "$output" 1
    done
}

@test "when the seats are busy, share warns, fail refuses, and wait gives up at its limit" {
    hold a run "${TWO_CORES[@]}" -n 2
    local holder
    holder="launch ${pids[a]} ($(id -un), sh) holds CPUs 0-1 on"
    run -0 rankseat run -n 1 touch shared
    mentions "$output" "warning: this launch shares seats"
    mentions "$output" "$holder"
    run -125 rankseat run -n 1 --when-busy fail touch ran
    mentions "$output" "$holder"
    run -124 rankseat run -n 1 --when-busy wait --wait-limit 0.1 touch ran
    mentions "$output" "waiting for seats"$'\n'"  $holder"
    run -124 rankseat jsrun -n 1 --time-limit 0.1 touch ran
    run -124 rankseat srun -n 1 --immediate touch ran
    run -127 rankseat jsrun -n 1 no-such-program
    [ -e shared ]
    [ ! -e ran ]
}

@test "a mistyped program or folder is refused before the wait, however programs are found" {
    hold a run "${TWO_CORES[@]}" -n 2
    mkdir sub
    ln -s /bin/true sub/tool
    local brief=(--when-busy wait --wait-limit 0.1 -n 1)
    run -127 rankseat mpirun "${brief[@]}" tool
    run -127 rankseat mpirun "${brief[@]}" -wdir sub true : -n 1 ./tool
    run -127 rankseat run "${brief[@]}" -x PATH=/nowhere true
    run -125 rankseat run "${brief[@]}" --chdir gone true
    same "$output" "rankseat: cannot start the ranks in gone: No such file or directory"
    run -124 rankseat mpirun "${brief[@]}" -path sub tool
    run -124 rankseat run "${brief[@]}" --chdir sub ./tool
}

@test "a default run that spread over the node does not hold up the next small launch" {
    hold a run "${TWO_CORES[@]}" -n 1
    same "$(seats a)" 0-1
    run -0 rankseat run "${TWO_CORES[@]}" -n 1 --when-busy fail sh -c "$MY_CPUS"
    same "$output" 1
    run -0 rankseat jsrun "${TWO_CORES[@]}" -n 1 sh -c "$MY_CPUS"
    same "$output" 1
}

@test "two launches that wait never overlap, however far they spread" {
    hold a run "${TWO_CORES[@]}" -n 1 --when-busy wait
    queue b run "${TWO_CORES[@]}" -n 1 --when-busy wait
    release a
    same "$(seats b)" 0-1
}

@test "a step that overlaps neither waits nor is waited for" {
    hold a srun "${TWO_CORES[@]}" --overlap -n 1 -c 2
    hold b jsrun "${TWO_CORES[@]}" -n 1 -c 2
    run -0 rankseat srun "${TWO_CORES[@]}" --overlap -n 1 -c 2 true
    same "$output" ""
}

@test "the lines of a script queue in their order, in jsrun's words and in srun's" {
    hold a jsrun "${TWO_CORES[@]}"
    for line in 1 2 3 4 5 6; do
        ((line % 2)) && set -- jsrun -n 1 -c 2 || set -- srun --exact -n 1 -c 2
        touch "$line.go"
        BEFORE='echo $0 >>order; ' launch "$line" "$@" "${TWO_CORES[@]}"
    done
    for line in 1 2 3 4 5 6; do eventually state_is "$line" waiting; done
    release a
    release 6
    same "$(xargs <order)" "1 2 3 4 5 6"
}

@test "a small launch does not overtake a large one, unless they do not compete" {
    hold a jsrun "${TWO_CORES[@]}" -n 1
    queue pinned run "${TWO_CORES[@]}" -n 1 --cpu-bind=map_cpu:0 --when-busy wait
    run -0 rankseat jsrun "${TWO_CORES[@]}" -n 1 sh -c "$MY_CPUS"
    same "$output" 1
    queue large jsrun "${TWO_CORES[@]}" -n 2
    queue small jsrun "${TWO_CORES[@]}" -n 1
    eventually grep -q "launch ${pids[large]} .* is ahead in the queue" small.err
    release a
    release pinned
    eventually has_lines 2 large.seats
    state_is small waiting
    release large
    release small
}

@test "a launch that waits for a GPU lets those pass that need none" {
    echo GPU0=vendor=nvidia >site.conf
    hold a jsrun "${TWO_CORES[@]}" --config site.conf -n 1 -g 1
    queue b jsrun "${TWO_CORES[@]}" --config site.conf -n 1 -g 1
    run -0 rankseat jsrun "${TWO_CORES[@]}" -n 1 sh -c "$MY_CPUS"
    same "$output" 1
    release a
    same "$(seats b)" "0 0"
}

@test "seats and places in the queue are freed by SIGKILL, and by signals that end a launch" {
    hold a jsrun "${TWO_CORES[@]}"
    for name in killed interrupted last; do queue "$name" jsrun "${TWO_CORES[@]}" -n 1; done
    send KILL killed
    send INT interrupted
    reap interrupted
    same "$status" 130
    send KILL a
    release last
    [ ! -e killed.seats ]
    [ ! -e interrupted.seats ]
    same "$(rankseat ps | wc -l)" 1
    prints_nothing ls -A ledger
}

@test "a launch that is suspended in the queue holds nobody up, and goes on afterwards" {
    hold a jsrun "${TWO_CORES[@]}"
    queue b jsrun "${TWO_CORES[@]}"
    queue c jsrun "${TWO_CORES[@]}"
    eventually grep -q waiting b.err
    send TSTP b
    eventually grep -q '^State:.T' "/proc/${pids[b]}/status"
    release a
    release c
    send CONT b
    release b
}

@test "a launch that is stopped in the queue is passed, and keeps its place for later" {
    hold a jsrun "${TWO_CORES[@]}"
    for name in b c d; do queue "$name" jsrun "${TWO_CORES[@]}"; done
    eventually grep -q "launch ${pids[b]} .* is ahead" c.err
    send STOP b
    release a
    eventually test -s c.seats
    send CONT b
    release c
    eventually test -s b.seats
    state_is d waiting
}

@test "launches inside a rank share out its seat, whoever waits for it" {
    cat >inner <<SCRIPT
until [ -e queued ]; do sleep 0.05; done
for name in x y; do
    env -u RANKSEAT_BOOKING "$RANKSEAT" jsrun --topology 'core:2 pu:1' -n 1 sh -c \
        'eval "\$MY_CPUS" >>inner.seats; until [ \$(wc -l <inner.seats) = 2 ]; do sleep 0.05; done' &
done
wait
"$RANKSEAT" run -n 1 --when-busy fail "$RANKSEAT" jsrun -n 1 touch innermost
SCRIPT
    BEFORE='sh inner; ' launch a jsrun "${TWO_CORES[@]}" -n 1 -c 2 -b rs
    eventually state_is a running
    queue b jsrun -n 1
    touch queued
    release a
    same "$(sort inner.seats | xargs) $(cat a.err)" "0 1 "
    [ -e innermost ]
}

@test "a launch that an engine starts knows its parent by a variable" {
    BEFORE='echo $RANKSEAT_BOOKING >parent; ' hold a run -n 1 -c 2
    RANKSEAT_BOOKING=$(cat parent) run -0 rankseat run -n 1 --when-busy fail true
    RANKSEAT_BOOKING=held.0.0.1.1 run -125 rankseat run -n 1 --when-busy fail true
}

@test "a launch in a Moab job minds that job's launches alone" {
    echo "$(uname -n) 0-1 -" | tee suspended >running
    RANKSEAT_SEATS=$PWD/suspended hold a run -n 2 -c 1
    RANKSEAT_SEATS=$PWD/running run -0 rankseat run -n 1 --when-busy fail true
    RANKSEAT_SEATS=$PWD/suspended run -125 rankseat run -n 1 --when-busy fail true
    run -125 rankseat run -n 1 --when-busy fail true
}

@test "share says so when it takes a GPU that another launch wants to itself" {
    local job=(run --topology "$TOPOLOGIES/gpus.xml" -n 1 --cpu-bind=map_cpu:0)
    hold a "${job[@]}" --gpu num=3:j_exclusive=yes
    run -0 rankseat "${job[@]}" --gpu num=1 true
    mentions "$output" "shares seats"
    [[ $output != *"includes GPUs"* ]]
    run -0 rankseat "${job[@]}" --gpu num=2 true
    mentions "$output" "shares GPUs that another launch asked to have to itself"
}

@test "a GPU is the same GPU under any inherited list" {
    printf 'Topology=core:2 pu:1\nGPU0-2=vendor=nvidia\n' >site.conf
    CUDA_VISIBLE_DEVICES=1 hold a run --config site.conf -n 1 --gpus=1
    CUDA_VISIBLE_DEVICES=1,2 run -0 rankseat run --config site.conf -n 1 --gpus=1 printenv CUDA_VISIBLE_DEVICES
    same "$output" 2
    same "$(rankseat ps | awk 'NR > 1 {print $10}')" 1
}

@test "an alternative with a delay is not taken before its time" {
    printf 'Topology=core:2 pu:1\nGPU0=vendor=nvidia model=K40\nGPU1=vendor=nvidia model=K80\n' >site.conf
    hold a run --config site.conf -n 1 -c 1 --gpus=K40:1
    set -- run --config site.conf -n 1 --when-busy wait --wait-limit 0.1 -R
    run -124 rankseat "$@" '{rusage[ngpus_physical=1:gmodel=K40]} || {rusage[ngpus_physical=1]}@1' true
    run -0 rankseat "$@" '{rusage[ngpus_physical=1:gmodel=K40]} || {rusage[ngpus_physical=1]}' printenv RANKSEAT_GPUS
    same "$output" 1
}

@test "users of a shared ledger see each other's seats, and wait for them" {
    open_to_nobody
    umask 077
    hold a jsrun "${TWO_CORES[@]}" -n 1
    AS=("${NOBODY[@]}")
    hold b jsrun "${TWO_CORES[@]}" -n 1
    queue c jsrun "${TWO_CORES[@]}" -n 1
    same "$(seats a) $(seats b) $(rankseat ps | awk '{print $2}' | sort | xargs)" "0 1 USER nobody nobody root"
    send KILL a
    same "$(seats c)" 0
}

@test "stray files in the ledger do no harm" {
    hold a jsrun "${TWO_CORES[@]}" -n 2
    cp ledger/held.*[0-9] copy
    release a
    echo kept >precious
    ln -s "$PWD/precious" ledger/held.0.0.2.1
    mkfifo ledger/held.0.0.2.2 ledger/wait.0.0.2.3
    mkdir ledger/held.0.0.2.4
    echo '{"version": 1, "hosts": [' >ledger/held.0.0.2.5
    cp copy ledger/held.0.0.2.6
    run -0 rankseat jsrun "${TWO_CORES[@]}" -n 2 true
    same "$output $(cat precious) $(rankseat ps | wc -l)" " kept 1"
}

@test "a ledger that cannot be opened, or stays locked, gives a warning" {
    touch file
    RANKSEAT_RUNTIME_DIR=file/ledger run -0 rankseat jsrun -n 1 echo ran
    mentions "$output" "cannot use the ledger, so it may share cores with other launches: cannot open $PWD/file/ledger: Not a directory"
    same "${lines[-1]}" ran
    RANKSEAT_RUNTIME_DIR=file/ledger run -125 rankseat ps
    mkdir ledger
    run -0 flock --close ledger timeout -s KILL "$PATIENCE" "$RANKSEAT" run -n 1 echo ran
    mentions "$output" "another process keeps it locked"
}

@test "mistaken options are refused" {
    run -125 rankseat run --when-busy queue true
    mentions "$output" "share, wait or fail"
    run -125 rankseat ps --format svg
    run -125 rankseat ps 12
    run -125 rankseat srun --overlap --when-busy wait true
}
