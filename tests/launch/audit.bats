#!/usr/bin/env bats
# Where a plan's faults are told. tests/launcher/audit.c has the rules and the fixes.
# shellcheck disable=SC2154 # bats sets $stderr

load ../helpers

@test "too many threads warn once, in two lines, and the fix ends that" {
    OMP_NUM_THREADS=8 run -0 rankseat run -n 2 true
    same "$output" "rankseat: warning: on $(uname -n), ranks 0-1: more threads than CPUs, up to 8 on 1 CPU
  OMP_NUM_THREADS=1 gives each thread a CPU"
    OMP_NUM_THREADS=1 run -0 rankseat run -n 2 true
    same "$output" ""
}

@test "--quiet and a meant overload silence the warning, and --strict does not end the job" {
    export OMP_NUM_THREADS=8
    local line
    for line in 'run --quiet' 'run -O' 'srun -Q' 'jsrun --quiet' 'mpirun -q' 'mpirun --oversubscribe'; do
        # shellcheck disable=SC2086
        run -0 rankseat $line -n 2 true
        same "$line: $output" "$line: "
    done
    run -0 rankseat run -n 2 --strict --quiet --report=report.json "$PROBE"
    same "$(jq -r '.faults[].kind' report.json) $(ranks .verdict)" "too_many_threads ok ok"
}

@test "a lesser fault shows in a plan and a report, and not in a launch" {
    run -0 rankseat run -n 1 -c 1 true
    same "$output" ""
    local note
    note="rankseat: note: on $(uname -n), 1 of 2 cores is idle: CPUs 1"
    run -0 --separate-stderr rankseat plan -n 1 -c 1
    same "${#lines[@]} ${stderr%%$'\n'*}" "2 $note"
    run -0 rankseat run -n 1 -c 1 --report --format table true
    same "$(grep -cF "$note" <<<"$output")" 1
    run -0 --separate-stderr rankseat plan -n 1 -c 1 --format json
    same "$(jq -c '.faults[] | [.kind, .fix]' <<<"$output")$stderr" '["idle_cores","leaving out -c gives those cores to the ranks"]'
}

@test "a fix that changes the number of ranks says so" {
    run -0 rankseat plan --topology 'pack:2 core:4 pu:1' --ntasks-per-socket=2 --omp
    mentions "$output" "gives each thread a CPU, and makes it 2 ranks"
}

@test "a file that came through a pipe serves the fix's plan too" {
    mkfifo hosts
    echo n1 >hosts &
    OMP_NUM_THREADS=2 run -0 rankseat plan -n 2 -c 1 --hostfile hosts --topology 'core:4 pu:1'
    mentions "$output" "-c 2 gives each thread a CPU"
}

@test "sixteen ranks on two of Tioga's eight GPUs are told of, with a fix" {
    needs_shared
    local line=(srun --dry-run --format json --topology "$SOURCE/../shared/data/topologies/tioga-mi250x.xml"
        -n16 -c1 --threads-per-core=1 --ntasks-per-gpu=2 --gpu-bind=closest)
    run -0 --separate-stderr rankseat "${line[@]}"
    mentions "$stderr" $'6 of the job\'s 8 GPUs are idle: no rank has GPUs 0-3,6-7\n  -c 4 --gpu-bind=closest '
    rankseat "${line[@]}" -c 4 >plan.json
    same "$(jq -c .faults plan.json) $(ranks '.gpus[]' plan.json)" "[] 4 4 5 5 2 2 3 3 6 6 7 7 0 0 1 1"
}

@test "no default plan on a real machine has a fault" {
    needs_shared
    local file options
    for file in "$SOURCE"/../shared/data/topologies/*.xml; do
        for options in '' -n1 -n2 --gpus-per-task=1; do
            [[ $options != --gpus* || $(rankseat topo --topology "$file" --format json | jq '.gpus | length') != 0 ]] || continue
            # shellcheck disable=SC2086
            rankseat plan --topology "$file" $options 2>&1 >/dev/null | sed "s|^|$file $options: |"
        done
    done >told
    same "$(cat told)" ""
}

@test "threads that env sets in the command are counted" {
    run -0 rankseat run -n 2 env A=1 OMP_NUM_THREADS=8 true
    mentions "$output" "more threads than CPUs, up to 8"
    OMP_NUM_THREADS=8 run -0 rankseat run -n 2 env OMP_NUM_THREADS=1 true
    same "$output" ""
}
