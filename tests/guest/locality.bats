#!/usr/bin/env bats
# What MPI, librankseat and the report say of sockets and NUMA nodes.

load guest

groups_agree() {
    OMPI_CC=cc "$1" -o split "$SOURCE/tests/guest/split_types.c" -I"$SOURCE/shim" -L"$BUILD/.libs" -lrankseat -Wl,-rpath,"$BUILD/.libs"
    run -0 rankseat run -n 5 --cpu-bind=map_cpu:9,0,15,2,12 --report=report.json ./split
    same "$(ranks '.cpus | tonumber / 8 | floor')" "1 0 1 0 1"
    for group in socket numa our_socket our_numa; do
        same "$group $(field "$group")" "$group 0+3 1+2 0+3 1+2 0+3"
    done
}

@test "Open MPI 4's split types agree with rankseat_color and the plan" {
    groups_agree mpicc.openmpi
}

# bats test_tags=slow
@test "so do Open MPI 5's" {
    local prefix=${OPENMPI5:-/opt/openmpi5}
    [ -x "$prefix/bin/mpicc" ] || skip "needs Open MPI 5"
    OMPI_MCA_btl=self,sm groups_agree "$prefix/bin/mpicc"
}

@test "the report tells how much of a rank's memory is on its own NUMA node" {
    run -0 rankseat run -n 2 --report=report.json numactl --membind=1 "$PROBE"
    same "$(ranks '.at_finalize.near_pages_percent / 100 | round')" "0 1"
}

@test "an audit finds what mpirun's binding to sockets and to nothing leaves wrong" {
    local mpirun=(mpirun.openmpi --allow-run-as-root -n 3)
    run -0 within_time "${mpirun[@]}" --bind-to socket "$RANKSEAT" exec --report=audit.json true
    same "$(jq -r '[.faults[].kind] | join(" ")' audit.json)" shared_core
    run -0 within_time "${mpirun[@]}" --bind-to none "$RANKSEAT" exec --report=audit.json true
    same "$(jq -r '[.faults[].kind] | join(" ")' audit.json)" "shared_core across_numa_nodes"
    run -0 within_time "${mpirun[@]}" --bind-to none "$RANKSEAT" exec --ntasks-per-node=3 --report=report.json true
    same "$(ranks .actual.cpus)" "0-3 4-7 8-15"
}
