#!/usr/bin/env bats
# rankseat doctor under a kernel with two NUMA nodes.

load guest

@test "doctor passes, and fails when a stand-in runtime opens the wrong GPU or memory is not bound" {
    mkdir lib
    ln -s "$PROGRAMS/nvml.so" lib/libnvidia-ml.so.1
    ln -s "$PROGRAMS/runtimes.so" lib/libcuda.so.1
    export LD_LIBRARY_PATH=$PWD/lib
    RUNTIME_GPUS='0000:41:00.0 0000:81:00.0 0000:82:00.0' rankseat doctor --format json >doctor.json
    same "$(jq -r '[.checks[] | select(.result == "held").name] | join(" ")' doctor.json)" "hosts cpus memory gpus mpi shim"
    same "$(jq -r '[.launches[0].ranks[].probe | .cpus, .page_nodes] | join(" ")' doctor.json)" "0-7 0 8-15 1"

    RUNTIME_GPUS='0000:81:00.0 0000:41:00.0 0000:82:00.0' run -1 within_time "$PROGRAMS/refuse" memory "$RANKSEAT" doctor \
        --mpi-library "$PROGRAMS/runtimes.so"
    mentions "$output" "gpus     FAILED     rank 0 on guest: the plan has the GPU at 0000:41:00.0"
    mentions "$output" "memory   FAILED     rank 0 on guest: the plan binds its memory to NUMA nodes 0, but the kernel to none"
    mentions "$output" "cpus     held"
}
