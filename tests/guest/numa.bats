#!/usr/bin/env bats
# CPU masks, memory policies and pages, as a kernel with two NUMA nodes reports them.

load guest

# The probe's own reading, the plan and the report all give these CPUs and policies.
seats_are() {
    same "$(field cpus)" "$1"
    same "$(ranks .cpus)" "$1"
    same "$(ranks .actual.cpus)" "$1"
    same "$(field policy)" "$2"
    same "$(ranks .actual.memory)" "$(ranks .memory)"
}

@test "an ERF's CPUs, memory policies and pages are the plan's" {
    cat >job.erf <<ERF
rank: 2,0 : {host: 1; cpu: {0:2},{4,6}; mem: {1000-1099},{0-99}}
rank: 1   : {host: 1; cpu: {8-11}; mem: {100-199}}
rank: 3   : {host: 1; cpu: {15}}
ERF
    run -0 rankseat jsrun --erf_input job.erf -E OMP_PROC_BIND=false --report=report.json "$PROBE"
    seats_are "4,6 8-11 0-1 15" "bind:0 bind:0 bind:1 default"
    same "$(field pages)" "1 1 2 2"
    same "$(ranks .verdict)" "ok ok ok ok"
}

@test "a plane's CPUs, memory policies and pages are the plan's, and MPI knows the sockets" {
    run -0 rankseat srun -n 6 -m plane=2 --cpu-bind=cores --report=report.json "$PROBE"
    seats_are "0-1 2-3 4-5 6-7 8-9 10-11" "default default default default default default"
    same "$(field pages)" "1 1 1 1 2 2"
    same "$(field socket)" "4 4 4 4 2 2"
}

@test "a rank that unbinds itself gets its CPUs and its memory back" {
    run -0 rankseat run -n 2 -m plane=2 --mem-bind=map_mem:1,0 --report=report.json "$PROBE" unbind@1
    seats_are "0-7 8-15" "bind:1 bind:0"
    same "$(field pages)" "2 1"
    same "$(ranks .verdict)" "ok corrected"
}

@test "each memory binding is read back from the kernel" {
    local mode policies pages
    while IFS='|' read -r mode policies pages; do
        run -0 rankseat run -n 2 --cpu-bind=map_cpu:8,0 --mem-bind="$mode" --report=report.json "$PROBE" </dev/null
        seats_are "8 0" "$policies"
        same "$(field pages)" "$pages"
    done <<MODES
none|default default|2 1
local|bind:1 bind:0|2 1
prefer|prefer:1 prefer:0|2 1
prefer,map_mem:0|prefer:0 prefer:0|1 1
rank|bind:0 bind:1|1 2
map_mem:1|bind:1 bind:1|2 2
mask_mem:0x1,0x3|bind:0 bind:0-1|1 1
interleave|interleave:0-1 interleave:0-1|3 3
MODES
}

@test "hbm binds to the node that the topology calls high-bandwidth" {
    # The guest has no such memory, so this topology gives that role to its second node.
    lstopo-no-graphics -i '[numa(memory=512MiB)] [numa(memory=512MiB)] core:4 pu:2' --of xml |
        sed '/type="NUMANode" os_index="1"/s/os_index/subtype="HBM" &/' >hbm.xml
    run -0 rankseat run -n 1 --topology hbm.xml --mem-bind=hbm --report=report.json "$PROBE"
    seats_are 0-7 bind:1
    same "$(field pages)" 2
}

@test "a memory policy within the seat's nodes stands" {
    run -0 rankseat run -n 1 --mem-bind=interleave --report=report.json numactl --membind=1 "$PROBE"
    same "$(field policy) $(ranks .verdict)" "bind:1 ok"
}

@test "full and read-only temporary folders are named" {
    cp "$RANKSEAT" /run/rankseat # the mounts would hide a checkout in /tmp
    run -125 unshare --mount sh -c "mkdir full && mount -t tmpfs -o size=4k none full && cd full && touch x &&
        mount -t tmpfs -o ro none /dev/shm && mount --bind . /var/tmp && mount -t tmpfs -o ro none /tmp &&
        TMPDIR=/var/tmp timeout -k 5 $PATIENCE /run/rankseat run --no-shim true"
    mentions "$output" "/dev/shm: Read-only file system"
    mentions "$output" "/var/tmp: No space left on device"
}

@test "a long TMPDIR stands in for a full /dev/shm" {
    local long
    long=$PWD/$(printf '%0200d' 0)
    mkdir "$long"
    TMPDIR=$long run -0 unshare --mount sh -c "mount -t tmpfs -o size=4k none /dev/shm &&
        timeout -k 5 $PATIENCE '$RANKSEAT' run -n 2 '$PROBE'"
    same "$(field size)" "2 2"
    rmdir "$long"
}
