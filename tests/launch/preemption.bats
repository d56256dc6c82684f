#!/usr/bin/env bats
# LSF's rules for preemption, each with real launches on a topology file that has four GPUs.
# shellcheck disable=SC2016,SC2030,SC2031,SC2034,SC2154 # the ranks expand their own variables, and sharing.bash has others

load ../helpers
load sharing

ALL=num=4:j_exclusive=yes

# Takes LSB_GPU_NEW_SYNTAX, and the keys of the queue "low".
describe_site() {
    printf '%s\n' "Topology=$TOPOLOGIES/gpus.xml" "LSB_GPU_NEW_SYNTAX=$1" PREEMPTABLE_RESOURCES=ngpus_physical \
        '[queue high]' PRIORITY=80 '[queue middle]' PRIORITY=50 RERUNNABLE=yes '[queue low]' PRIORITY=20 "${@:2}" >site.conf
    # Two CPUs are too few to keep these launches apart, and the rules are about GPUs.
    JOB=(run --config site.conf -n 1 --cpu-bind=map_cpu:0)
    URGENT=(run --config site.conf -n 1 --cpu-bind=map_cpu:1 --queue high)
}

# Each takes the words that the urgent launch adds.
preempts() {
    run -0 rankseat "${URGENT[@]}" --when-busy fail "$@" true
    mentions "$output" preempting
}

is_refused() {
    run -125 rankseat "${URGENT[@]}" --when-busy fail "$@" true
    mentions "$output" "are taken"
    [[ $output != *preempting* ]]
}

@test "a victim gets SIGTERM and its grace, and runs again from the start after the urgent job" {
    describe_site extend RERUNNABLE=yes
    mkdir sub
    echo input >file
    "$RANKSEAT" "${JOB[@]}" --queue low --gpu $ALL --chdir sub -x "PATH=$PATH" --time-limit "$PATIENCE" sh -c '
        trap "sleep 0.3; echo saved >>../log; exit" TERM
        echo "started $(cat) $RANKSEAT_GPUS" >>../log
        until grep -q urgent ../log; do sleep 0.05; done' <file 2>err 3>&- &
    pids[a]=$!
    eventually test -s log
    run -0 rankseat "${URGENT[@]}" --gpu num=1 sh -c 'sleep 0.2; echo urgent >>log'
    mentions "$output" "launch ${pids[a]} "
    reap a
    same "$status $(xargs <log)" "0 started input 0,1,2,3 saved urgent started input 0,1,2,3"
    mentions "$(cat err)" "it will run again"
}

@test "a victim that ignores SIGTERM is killed after its grace, also when it is suspended" {
    describe_site extend MIG=0
    BEFORE='trap "" TERM; ' hold a "${JOB[@]}" --queue low --gpu $ALL --grace 0.2
    send STOP a
    preempts --gpu num=1
    reap a
    same "$status" 143
}

@test "a victim that its user ends during the grace is not run again" {
    describe_site extend RERUNNABLE=yes
    BEFORE='trap "touch told" TERM; ' hold a "${JOB[@]}" --queue low --gpu $ALL --grace "$PATIENCE"
    launch urgent "${URGENT[@]}" --gpu num=1
    eventually test -e told
    send TERM a
    sleep 0.2
    touch a.go
    reap a
    same "$status $(wc -l <a.seats)" "143 1"
}

@test "nothing is preempted unless PREEMPTABLE_RESOURCES has ngpus_physical" {
    describe_site extend RERUNNABLE=yes
    sed -i /PREEMPTABLE/d site.conf
    hold a "${JOB[@]}" --queue low --gpu $ALL
    is_refused --gpu num=1
}

@test "nothing is preempted under LSB_GPU_NEW_SYNTAX=N" {
    describe_site N RERUNNABLE=yes MIG=1
    hold a "${JOB[@]}" --queue low -R 'rusage[ngpus_excl_p=4]'
    is_refused -R 'rusage[ngpus_excl_p=1]'
}

@test "only a higher priority preempts" {
    describe_site extend RERUNNABLE=yes
    hold a "${JOB[@]}" --queue middle --gpu $ALL
    is_refused --gpu num=1 --queue low
    is_refused --gpu num=1 --queue middle
    preempts --gpu num=1
}

@test "only GPU jobs preempt, only GPU jobs are preempted, and only for GPUs" {
    describe_site extend RERUNNABLE=yes
    hold a "${JOB[@]}" --queue low --gpu num=1:j_exclusive=yes
    is_refused --cpu-bind=map_cpu:0
    is_refused --cpu-bind=map_cpu:0 --gpu num=1
    hold b "${URGENT[@]}" --queue low
    is_refused --gpu $ALL
    release a
    release b
}

@test "level Y: a victim needs MIG, RERUNNABLE and exclusive GPUs" {
    local settings gpu
    for settings in "$ALL MIG=1" "$ALL RERUNNABLE=yes" "$ALL MIG=1 REQUEUE=yes" "num=4 MIG=1 RERUNNABLE=yes"; do
        read -r gpu settings <<<"$settings"
        # shellcheck disable=SC2086 # one key a word
        describe_site Y $settings
        hold a "${JOB[@]}" --queue low --gpu "$gpu"
        is_refused --gpu $ALL
        release a
        rm a.*
    done
}

@test "level Y: j_exclusive and exclusive_process victims go, with keys from queue and application" {
    describe_site Y MIG=1 '[application train]' RERUNNABLE=yes
    for gpu in $ALL num=4:mode=exclusive_process; do
        hold a "${JOB[@]}" --queue low --app-profile train --gpu "$gpu"
        preempts --gpu num=1
        release a
        same "$(wc -l <a.seats)" 2
        rm a.*
    done
}

@test "level extend: MIG, RERUNNABLE or REQUEUE releases the GPUs, and the last two run the job again" {
    for outcome in 'MIG=1 143 1' 'RERUNNABLE=yes 0 2' 'REQUEUE=yes 0 2'; do
        describe_site extend "${outcome%% *}"
        hold a "${JOB[@]}" --queue low --gpu $ALL
        preempts --gpu num=1
        touch a.go
        reap a
        same "$status $(wc -l <a.seats)" "${outcome#* }"
        rm a.*
    done
    describe_site extend
    hold a "${JOB[@]}" --queue low --gpu $ALL
    is_refused --gpu num=1
}

@test "level extend: shared jobs on a GPU that runs several go only for an exclusive job" {
    describe_site extend MIG=1
    sed -i '1a GPU0-3=memory=40G' site.conf
    export CUDA_VISIBLE_DEVICES=0
    hold a "${JOB[@]}" --queue low --gpu gmem=20G
    hold b "${JOB[@]}" --queue low --gpu gmem=20G
    is_refused --gpu gmem=10G
    preempts --gpu j_exclusive=yes
    reap a
    reap b
    hold alone "${JOB[@]}" --queue low --gpu gmem=40G
    preempts --gpu gmem=10G
}

@test "no more victims go than are needed, the lowest priority first, and none in vain" {
    describe_site extend MIG=1
    hold middle "${JOB[@]}" --queue middle --gpu num=1:j_exclusive=yes
    hold low "${JOB[@]}" --queue low --gpu num=1:j_exclusive=yes
    hold high "${JOB[@]}" --queue high --gpu num=2:j_exclusive=yes
    is_refused --gpu num=3
    run -127 rankseat "${URGENT[@]}" --gpu num=1 mistyped
    run -125 rankseat "${URGENT[@]}" --gpu num=1 --chdir mistyped true
    state_is low running
    preempts --gpu num=1
    reap low
    same "$status" 143
    release middle
    same "$(wc -l <middle.seats)" 1
}

@test "the launches inside a victim go with it" {
    describe_site extend MIG=1
    hold a "${JOB[@]}" --queue low --gpu $ALL "$RANKSEAT" "${JOB[@]}" --gpus=4
    preempts --gpu num=1
    same "$(rankseat ps | wc -l)" 1
}

@test "the queue goes by priority" {
    describe_site extend
    hold a "${JOB[@]}" --queue high --gpu $ALL
    for name in low middle high; do
        touch $name.go
        BEFORE='echo $0 >>order; ' queue $name "${JOB[@]}" --queue $name --gpu $ALL --when-busy wait
    done
    release a
    release low
    same "$(xargs <order)" "high middle low"
}

@test "nobody preempts a launch that they could not signal" {
    open_to_nobody
    describe_site extend MIG=1
    hold a "${JOB[@]}" --queue low --gpu $ALL
    run -125 within_time "${NOBODY[@]}" "$RANKSEAT" "${URGENT[@]}" --when-busy fail --gpu num=1 true
    mentions "$output" "launch ${pids[a]} (root, sh) holds"
    release a
    AS=("${NOBODY[@]}")
    hold b "${JOB[@]}" --queue low --gpu $ALL
    preempts --gpu num=1
}
