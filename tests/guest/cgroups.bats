#!/usr/bin/env bats
# Launches inside a cpuset, and the cgroup that guards reserved cores and memory.
# shellcheck disable=SC2016 # the ranks expand their own variables

load guest

CGROUPS=/sys/fs/cgroup

make_cgroup() {
    echo +cpuset +memory >$CGROUPS/cgroup.subtree_control
    cgroup=$CGROUPS/test$BATS_TEST_NUMBER
    mkdir "$cgroup"
    echo "${1:-}" >"$cgroup/cpuset.cpus"
}

# Runs a command alone in $cgroup.
inside() {
    within_time sh -c 'echo 0 >"$0/cgroup.procs" && exec "$@"' "$cgroup" "$@"
}

left_as_found() {
    same "$(find "$cgroup" -mindepth 1 -type d)$(cat "$cgroup/cgroup.subtree_control")" ""
}

@test "a cpuset is the whole node, and logical CPU 0 is its first" {
    make_cgroup 2-5
    echo '2 : {host: 1; cpu: {0},{1:3}}' >job.erf
    run -0 inside "$RANKSEAT" run --erf job.erf --label sh -c "$MY_CPUS"
    same "$(sorted)" "0: 2; 1: 3-5"
}

@test "a core with one allowed thread counts as a core" {
    make_cgroup 0,3,8
    run -0 inside "$RANKSEAT" run --label sh -c "$MY_CPUS"
    same "$(sorted)" "0: 0; 1: 3; 2: 8"
}

@test "ranks whose own NUMA node is forbidden use the nearest" {
    make_cgroup
    echo 1 >"$cgroup/cpuset.mems"
    run -0 inside "$RANKSEAT" run -n 2 --mem-bind=local "$PROBE"
    same "$(field policy)" "bind:1 bind:1"
}

@test "under -S 2 no thread gets onto a reserved core, even one that tries" {
    run -0 rankseat run -n 2 -S 2 --report=report.json "$PROBE" escape stray
    same "$(field cpus)" "0-5,8-13 0-5,8-13"
    same "$(field helper)" "0-5 8-13"
    same "$(jq -r .confinement report.json)" cgroup
    run -1 rankseat run -n 1 -S 2 taskset -c 7 true
    same "$(find $CGROUPS -name 'rankseat.*')" ""
}

@test "reserved cores are guarded beside a shell in the same cgroup" {
    make_cgroup
    run -0 inside sh -c '"$@"; exit' - "$RANKSEAT" run -n 1 -S 2 --report taskset -c 0-15 sh -c "$MY_CPUS"
    mentions "$output" "reserved CPUs 6-7,14-15 are kept free by a cpuset cgroup"
    grep -qx 0-5,8-13 <<<"$output"
    left_as_found
}

@test "without a delegated cgroup the report says that affinity does it" {
    make_cgroup
    cp "$RANKSEAT" /var/tmp/rankseat
    run -0 inside setpriv --reuid=65534 /var/tmp/rankseat run -n 1 -S 2 --no-shim --report /bin/sh -c "$MY_CPUS"
    mentions "$output" "kept free by affinity alone"
    grep -qx 0-5,8-13 <<<"$output"
}

@test "MemSpecLimit is kept from the ranks" {
    make_cgroup
    local total hog=(dd if=/dev/zero of=/dev/null bs=200M count=1)
    total=$(rankseat topo --format json | jq '[.numa_nodes[].mib] | add')
    echo "MemSpecLimit=$((total - 100))" >site.conf
    run -137 inside "$RANKSEAT" run -n 1 --config site.conf --report "${hog[@]}"
    mentions "$output" "the memory limit is enforced by a cgroup"
    left_as_found
    run -0 inside "$RANKSEAT" run -n 1 "${hog[@]}"
}

# Side by side, since nothing is said of a job under five seconds. Here no other test uses the CPUs.
# bats test_tags=slow
@test "the report names a quota and threads pinned together, and nothing in a healthy job" {
    echo +cpu >$CGROUPS/cgroup.subtree_control
    make_cgroup
    echo '30000 100000' >"$cgroup/cpu.max"
    echo 'timeout 7 sh -c "while :; do :; done"; exit 0' >spin
    inside "$RANKSEAT" run -n 1 --cpu-bind=mask_cpu:0x3 --report=quota.json sh spin 3>&- &
    local throttled=$!
    rankseat run -n 1 --cpu-bind=mask_cpu:0xc --report=pinned.json taskset -c 2 sh -c 'sh spin & sh spin; wait' 3>&- &
    rankseat run -n 1 --cpu-bind=mask_cpu:0x300 --report=healthy.json sh spin
    wait "$throttled" $!
    found() { jq -r '[.faults[] | select(.cause) | .fact | sub(".*: "; "")] | join("; ")' "$1"; }
    same "$(found quota.json)" "its cgroup has a quota of 0.3 CPUs"
    same "$(found pinned.json)" "its 2 busy threads were pinned to 1 of its 2 CPUs"
    same "$(found healthy.json)/$(ranks '.usage | .seconds > 5 and .wait_seconds >= 0' healthy.json)" /true
}

@test "the cgroup goes when the launcher is killed" {
    start -n 1 -S 2 sh -c 'echo ready; sleep 100'
    eventually has_lines 1 out
    local own=$CGROUPS/rankseat.${launcher:?}
    [ -d "$own" ]
    signal_launcher KILL
    eventually test ! -d "$own"
}

@test "an ancestor's CPU quota limits the default count, and is warned of beyond it" {
    make_cgroup
    echo +cpu >$CGROUPS/cgroup.subtree_control
    echo '350000 100000' >"$cgroup/cpu.max"
    cgroup=$cgroup/inner
    mkdir "$cgroup"
    run -0 inside "$RANKSEAT" run echo rank
    same "$(sorted)" "rank; rank; rank"
    run -0 inside "$RANKSEAT" mpirun echo rank
    same "$(sorted)" "rank; rank; rank"
    run -0 inside "$RANKSEAT" run -n 4 true
    mentions "$output" $'quota of 3.5 CPUs\n  -n 3 stays within the quota'

    inside "$RANKSEAT" plan --format json --hosts guest,other >plan.json
    same "$(jq -c '[(.ranks | length), .faults]' plan.json)" '[11,[]]'
    inside "$RANKSEAT" plan --format json --topology 'core:6 pu:1' >plan.json
    same "$(jq -c '[(.ranks | length), .faults]' plan.json)" '[6,[]]'
}
