#!/usr/bin/env bats
# rankseat doctor through each engine. Under emulation, each takes most of a minute.

load ../cluster

@test "doctor passes on an allocation of two nodes" {
    allocate --nodes=2 --exclusive
    run -0 rankseat doctor
    mentions "$output" "engine   held       srun started 4 ranks on 2 hosts"
    mentions "$output" "mpi      held       4 ranks"
}

@test "so it does with MPICH, on one core of each" {
    allocate --nodes=2 -n 2
    run -0 rankseat doctor --mpi-library libmpich.so.12
    mentions "$output" "cpus     not tried"
    mentions "$output" "mpi      held       4 ranks"
}

@test "and through PRRTE" {
    run -0 rankseat doctor --hosts 'n[1-2]'
    mentions "$output" "engine   held       prterun started 4 ranks on 2 hosts"
    mentions "$output" "mpi      held       4 ranks"
}
