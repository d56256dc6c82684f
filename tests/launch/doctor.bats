#!/usr/bin/env bats
# rankseat doctor, on this machine and on stand-ins for NVML and the vendors' runtimes.
# shellcheck disable=SC2016,SC2030,SC2031 # jq has its own variables, and a test sets its own

load ../helpers

export OMPI_MCA_pml=ob1 OMPI_MCA_btl=self,vader,tcp

# doctor STATUS OPTION...: leaves the findings in doctor.json.
doctor() {
    run "-$1" --separate-stderr rankseat doctor --format json "${@:2}"
    echo "$output" >doctor.json
}

finding() {
    jq -r --arg name "$1" '.checks[] | select(.name == $name) | "\(.result): \(.fact)"' doctor.json
}

results() {
    jq -r '[.checks[] | "\(.name)=\(.result)"] | join(" ")' doctor.json
}

# stand_in FILE NAME: the dynamic loader finds one of the test programs under a library's name.
stand_in() {
    mkdir -p lib
    ln -s "$PROGRAMS/$1" "lib/$2"
    export LD_LIBRARY_PATH=$PWD/lib
}

three_nvidia_gpus() {
    stand_in nvml.so libnvidia-ml.so.1
    stand_in runtimes.so libcuda.so.1
    export RUNTIME_GPUS='00000000:41:00.0 00000000:81:00.0 00000000:82:00.0'
}

# The host far.invalid is this machine, behind a stand-in for ssh.
add_host_far() {
    printf '#!/bin/sh\nshift\nexec sh -c "$*"\n' >shell && chmod +x shell
    echo "RemoteShell=$PWD/shell" >site.conf
    export XDG_CACHE_HOME=$PWD
}

# A topology of two CPUs, an InfiniBand card and two GPUs of this PCI vendor.
two_gpus_of() {
    local nodes='nodeset="0x1" complete_nodeset="0x1"' cpus='cpuset="0x3" complete_cpuset="0x3"'
    cat <<XML
<topology version="2.0">
<object type="Machine" $cpus allowed_cpuset="0x3" $nodes allowed_nodeset="0x1">
<object type="NUMANode" os_index="0" $cpus $nodes/>
<object type="PU" os_index="0" ${cpus//3/1} $nodes/>
<object type="PU" os_index="1" ${cpus//3/2} $nodes/>
<object type="PCIDev" pci_busid="0000:11:00.0" pci_type="0380 [$1:0001] [0000:0000] 00"/>
<object type="PCIDev" pci_busid="0000:12:00.0" pci_type="0380 [$1:0001] [0000:0000] 00"/>
<object type="PCIDev" pci_busid="0000:13:00.0" pci_type="0207 [15b3:0001] [0000:0000] 00">
<object type="OSDev" name="mlx5_0" osdev_type="3"><info name="Port1State" value="4"/></object>
</object>
</object>
</topology>
XML
}

@test "this machine passes, and what could not be tried is said" {
    run -0 rankseat doctor
    mentions "$output" "cpus     held       the kernel gives"
    mentions "$output" "mpi      held       2 ranks completed MPI_Allreduce with /"
    mentions "$output" "shim     held"
    mentions "$output" "engine   not tried"
    mentions "$output" "to try it: run this in an allocation"
    mentions "$output" "0 failed"
}

@test "a mask that the kernel refuses fails, with a remedy and a command that shows it again" {
    run -1 within_time "$PROGRAMS/refuse" cpus "$RANKSEAT" doctor --topology 'core:2 pu:1'
    mentions "$output" "cpus     FAILED     rank 0 on $(uname -n | cut -d. -f1): the plan has CPUs 0, but the kernel says 0-1 (and 1 more rank)"
    mentions "$output" "remedy: let the job call sched_setaffinity"
    mentions "$output" "shim     FAILED"
    eval "again=($(sed -n 's/.*to see it again: //p' <<<"$output" | head -n 1))"
    # shellcheck disable=SC2154 # set just above
    run -0 within_time "${again[@]}"
    mentions "$output" "1: probe cpus 1"
}

@test "CUDA must open the planned GPU, and no other" {
    three_nvidia_gpus
    doctor 0
    same "$(finding gpus)" "held: the vendor's runtime opens the planned GPU in 3 ranks"
    same "$(jq -r '[.format, .passed, (.node.gpus | length), .launches[1].ranks[2].probe.bus_id] | join(" ")' doctor.json)" \
        "rankseat-doctor true 3 00000000:82:00.0"

    RUNTIME_GPUS='0000:41:00.0 0000:82:00.0 0000:81:00.0' doctor 1
    mentions "$(finding gpus)" "the plan has the GPU at 0000:81:00.0, but under CUDA_VISIBLE_DEVICES=1, CUDA opens 0000:82:00.0 (and 1 more rank)"
    RUNTIME_GPUS='0000:41:00.0 0000:81:00.0' doctor 1
    mentions "$(finding gpus)" "under CUDA_VISIBLE_DEVICES=2, CUDA fails with error 100"
    RUNTIME_IGNORES_LIST=1 doctor 1
    mentions "$(finding gpus)" "CUDA shows 3 GPUs in place of one"
}

@test "so must HIP, and a GPU without its runtime or its bus id is not tried" {
    two_gpus_of 1002 >amd.xml
    two_gpus_of 8086 >intel.xml
    export RUNTIME_GPUS='0000:11:00.0 0000:12:00.1'
    stand_in runtimes.so libamdhip64.so
    doctor 0 --topology amd.xml
    same "$(finding gpus)" "held: the vendor's runtime opens the planned GPU in 2 ranks"
    RUNTIME_GPUS='0000:12:00.0 0000:11:00.0' doctor 1 --topology amd.xml
    mentions "$(finding gpus)" "under ROCR_VISIBLE_DEVICES=0, HIP opens 0000:12:00.0"

    doctor 0 --topology intel.xml
    mentions "$(finding gpus)" "not_tried: rank 0 on $(uname -n | cut -d. -f1): its GPU is neither"
    echo GPU0=vendor=amd >site.conf
    doctor 0 --config site.conf --topology 'core:2 pu:1'
    mentions "$(finding gpus)" "the plan knows no bus id"
}

@test "the MPI library is that of mpicc, or the one that is named" {
    needs "${MPICH5:-MPICH5}/bin/mpicc"
    PATH=$MPICH5/bin:$PATH doctor 0
    same "$(finding mpi)" "held: 2 ranks completed MPI_Allreduce with $MPICH5/lib/libmpi.so"
    RUNTIME_ALONE=1 doctor 1 --mpi-library "$PROGRAMS/runtimes.so"
    mentions "$(finding mpi)" "MPI calls it rank 0 of 1, in a job of 2"
    doctor 1 --mpi-library ./absent.so
    mentions "$(finding mpi)" "failed: ./absent.so: cannot open"
    doctor 1 --mpi-library "$PROGRAMS/nvml.so"
    mentions "$(finding mpi)" "neither Open MPI nor a relative of MPICH"
}

@test "the engine holds on this machine, and fails when two hosts are one" {
    add_host_far
    doctor 0 --engine prrte
    mentions "$(finding engine)" "started 2 ranks on 1 host"
    doctor 1 --config site.conf --hostfile <(printf 'localhost\nfar.invalid\n') --mpi-library ./absent.so
    mentions "$(finding engine)" "failed: rank 2 on far.invalid: it ran on $(uname -n), as did rank 0"
}

@test "on two hosts, MPI must also work with the cards that --nic-bind names" {
    add_host_far
    two_gpus_of 1a03 >node.xml
    local job=(--config site.conf --hosts 'localhost,far.invalid' --topology node.xml --mpi-library "$PROGRAMS/runtimes.so")
    doctor 1 "${job[@]}"
    same "$(results)" "hosts=held engine=failed cpus=held memory=not_tried gpus=not_tried mpi=held shim=held network=held"
    RUNTIME_NO_CARDS=1 doctor 1 "${job[@]}"
    same "$(finding mpi | cut -d: -f1); $(finding network)" "held; failed: the launch ended with status 3"
    mentions "$(jq -r '.launches[-1].messages[]' doctor.json)" "no such card"
}

@test "hosts with unlike numbers of GPUs have all of them tried" {
    add_host_far
    printf 'Topology=core:2 pu:1\nGPU0=vendor=nvidia\n[node far.invalid]\nGPU0-2=vendor=nvidia\n' >>site.conf
    doctor 1 --config site.conf --hosts localhost:1,far.invalid:1 --mpi-library ./absent.so
    same "$(jq -r '[.launches[1:][].ranks[].probe.list[-1:]] | join(" ")' doctor.json)" "0 0 1 2"
}

@test "a failure that stops all else is a finding, and a bad command line is refused" {
    doctor 1 --engine slurm
    same "$(results)" "hosts=failed engine=not_tried cpus=not_tried memory=not_tried gpus=not_tried mpi=not_tried shim=not_tried network=not_tried"
    mentions "$(finding hosts)" "salloc or sbatch"
    run -1 rankseat doctor --topology 'core:2 pu:1(indexes=4000,4001)'
    mentions "$output" "cpus     FAILED     the launch ended with status 125"
    mentions "$output" "| rankseat: "
    mentions "$output" "remedy: mend what"
    run -125 rankseat doctor ./app
    mentions "$output" "doctor takes no argument"
    run -125 rankseat doctor --format svg
    mentions "$output" "expected table or json"
}

@test "the manual names each of its options and checks" {
    doctor 1 --engine slurm
    for word in $(rankseat doctor --help | grep -oP -- '^ +\K--[a-z-]+') $(jq -r '.checks[].name' doctor.json); do
        grep -qF -- "\`$word" "$SOURCE/docs/doctor.md" || same "" "$word"
    done
}
