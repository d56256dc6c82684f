#!/usr/bin/env bats
# Real MPI programs. OPENMPI5 names the prefix of an Open MPI 5, beside the one that configure found.

load ../helpers

# Runs a command for four ranks under each kind of layout, and then a check.
under_each_layout() {
    local check=$1
    shift
    cat >apps.erf <<ERF
app 0: $*
app 1: $*
oversubscribe-cpu: allow
overlapping-rs: allow
rank: 0,3 : {host: 1; cpu: {1},{0}} : app 1
rank: 1-2 : {host: 1; cpu: {0},{1}} : app 0
ERF
    run -0 rankseat run --strict -n 4 -O "$@"
    $check "0 1 0 1" "0 0 0 0"
    run -0 rankseat run --strict --erf apps.erf
    $check "1 0 1 0" "1 0 0 1"
    run -0 rankseat run --strict -n 4 -m plane=2 "$@"
    $check "0 1 0 1" "0 0 0 0"
}

probe_is_right() {
    same "$(field size)" "4 4 4 4"
    same "$(field sum)" "6 6 6 6"
    same "$(field cpus)" "$1"
    same "$(field app)" "$2"
}

hpcc_is_right() {
    grep -qx CommWorldProcs=4 hpccoutf.txt
    grep -qx Success=1 hpccoutf.txt
    same "$(grep -c FAILED hpccoutf.txt)" 0
    rm hpccoutf.txt
}

need_hpcc() {
    needs hpcc
    # HPL's input, a value a line: one small problem on a 2 by 2 grid.
    printf '%s\n' - - - 8 1 "$(sized 80 200)" 1 40 0 1 2 2 16.0 1 2 1 4 1 2 1 1 1 1 1 1 2 64 0 0 1 8 - 0 0 0 0 >hpccinf.txt
}

need_open_mpi_5() {
    [ -x "${OPENMPI5:-OPENMPI5}/bin/mpicc" ] || skip "needs OPENMPI5"
    # Its TCP transport spends a second on finding that it is not needed.
    export OMPI_MCA_btl=self,sm
}

build_probe_5() {
    need_open_mpi_5
    OMPI_CC=cc "$OPENMPI5/bin/mpicc" -pthread -o probe5 "$SOURCE/tests/programs/probe.c" -lnuma
}

@test "a program runs as one job under each layout" {
    under_each_layout probe_is_right "$PROBE"
}

@test "an Open MPI 5 program runs as one job under each layout" {
    build_probe_5
    under_each_layout probe_is_right ./probe5
}

@test "hpcc verifies its results under each layout" {
    need_hpcc
    under_each_layout hpcc_is_right hpcc
}

@test "hpcc verifies its results on Open MPI 5's library too" {
    need_hpcc
    need_open_mpi_5
    mentions "$(LD_LIBRARY_PATH=$OPENMPI5/lib ldd "$(command -v hpcc)")" "$OPENMPI5/lib/libmpi.so"
    under_each_layout hpcc_is_right env "LD_LIBRARY_PATH=$OPENMPI5/lib" hpcc
}

@test "MPI_Abort in Open MPI 5 gives the job its code" {
    build_probe_5
    run -42 rankseat run -n 2 ./probe5 abort@1
}

@test "Open MPI 5's own error messages are shown" {
    build_probe_5
    run rankseat run -n 2 ./probe5 misuse@1
    mentions "$output" "MPI_ERR_RANK"
}

@test "a line printed before a crash is not lost" {
    run -137 rankseat run -n 2 "$PROBE" speak@1 crash@1
    mentions "$output" "last words"
}

@test "many ranks come and go without a word from the MPI library" {
    run -0 rankseat run -n 48 -O "$BUILD/examples/mpi/hello"
    same "$output" "48 ranks, whose numbers add up to 1128"
}

@test "programs parted by colons share MPI_COMM_WORLD" {
    run -0 rankseat run -O -n 1 "$PROBE" : -n 2 "$PROBE"
    same "$(field app)" "0 1 1"
    same "$(field size)" "3 3 3"
}

@test "the srun and jsrun dialects start one MPI job too" {
    run -0 rankseat srun -n 2 --cpu-bind=map_cpu:1,0 "$PROBE"
    same "$(field size) $(field cpus)" "2 2 1 0"
    run -0 rankseat jsrun -n 1 -c ALL_CPUS -a 2 -b packed:smt:1 "$PROBE"
    same "$(field size) $(field cpus)" "2 2 0 1"
}

@test "an MPI library that is opened privately is found" {
    run -0 rankseat run -n 2 --report=report.json "$PROGRAMS/host" "$PROBE.so" unbind@1
    same "$(ranks .verdict)" "ok corrected"
}

@test "ranks that do not join the job are pointed out" {
    needs mpicc.mpich
    mpicc.mpich -o hello "$SOURCE/examples/mpi/hello.c"
    run -125 rankseat run -n 2 --strict env -u PMI_PORT ./hello
    mentions "$output" "runs as a job of its own"
}

@test "the example prints each thread's place" {
    run -0 rankseat run -n 1 --omp "$BUILD/examples/mpi/where"
    mentions "${lines[0]}" "thread 0: CPUs 0,"
    mentions "${lines[1]}" "thread 1: CPUs 1,"
    # Ranks that share a seat must not both be pinned to its first CPU.
    OMP_NUM_THREADS=1 run -0 rankseat run -n 2 --cpu-bind=none --omp "$BUILD/examples/mpi/where"
    same "$(grep -c 'thread 0: CPUs 0[-,]1,' <<<"$output")" 2
    run -0 rankseat run --erf "$SOURCE/examples/mpi/laptop.erf" "$BUILD/examples/mpi/where"
    mentions "$(grep '^rank 0 of 2' <<<"$output")" "CPUs 1,"
}

@test "a short soak loses nothing and leaves nothing behind" {
    needs python3
    PATIENCE=$((4 * PATIENCE)) run -0 within_time "$SOURCE/tests/soak" "$BUILD" "$(sized 12 40)"
}
