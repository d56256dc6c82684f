#!/usr/bin/env bats
# The kinds of program that a rank can be, and what it can learn of its seat.
# shellcheck disable=SC2016 # the ranks expand their own variables

load ../helpers
load ../languages/libraries

@test "a profiler of the user's runs beside the shim, whichever is named first" {
    choose_library openmpi4
    LD_PRELOAD=$PROGRAMS/profiler.so run -0 rankseat run -n 2 --report=report.json "$PROBE" unbind
    same "$(grep -c profiled <<<"$output") $(field cpus) $(ranks .mpi_inits)" "2 0 1 1 1"
    SHIM=$PROGRAMS/profiler.so:$SHIM run -0 preloaded '-n 2 --report=report.json' "$MPIEXEC" -n 2 "$PROBE" unbind
    same "$(grep -c profiled <<<"$output") $(field cpus) $(ranks .mpi_inits)" "2 0 1 1 1"
}

@test "the shim is preloaded first and once, and not at all under --no-shim" {
    local other=$PROGRAMS/early.so show='echo "[${LD_PRELOAD-unset}]"'
    LD_PRELOAD="$other $SHIM" run -0 rankseat run -n 1 sh -c "$show"
    mentions "$output" "[$(realpath "$SHIM"):$other]"
    run -0 rankseat run -n 1 "$RANKSEAT" run -n 1 --no-shim sh -c "$show"
    same "$output" "[unset]"
    LD_PRELOAD=$SHIM:$other run -0 rankseat run -n 1 --no-shim sh -c "$show"
    mentions "$output" "[$other]"
}

@test "output is line-buffered into a pipe, and not into a file" {
    choose_library openmpi4
    cat >buffering.c <<'END'
#include <mpi.h>
#include <stdio.h>
#include <stdio_ext.h>
int main(void) { int up; MPI_Initialized(&up); puts("text"); return fprintf(stderr, "lines=%d\n", !!__flbf(stdout)) < 0; }
END
    compile mpicc buffering.c
    run -0 rankseat run -n 1 sh -c './program | cat >piped; ./program >file; ./program >/dev/null'
    same "$(xargs <<<"$output") $(cat piped file | xargs)" "lines=1 lines=0 lines=0 text text"
}

@test "a program built with ASan runs" {
    choose_library openmpi4
    compile mpicc -fsanitize=address "$SOURCE/tests/languages/seat.c"
    export ASAN_OPTIONS=detect_leaks=0
    run -0 rankseat run -n 2 ./program
    same "$(field cpus)" "0 1"
    run -0 within_time "$MPIEXEC" -n 2 "$RANKSEAT" exec --cpu-bind=map_cpu:1,0 ./program
    same "$(field cpus)" "1 0"
    run -0 preloaded --cpu-bind=map_cpu:1,0 "$MPIEXEC" -n 2 ./program
    same "$(field cpus)" "1 0"
}

@test "so does one that has its own default options for ASan" {
    echo 'const char *__asan_default_options(void) { return "detect_leaks=0"; } int main(void) { return 7; }' |
        cc -fsanitize=address -o program -x c -
    run -7 rankseat run -n 1 ./program
}

@test "a static program is bound before exec, and the report says no more than that" {
    echo 'int printf(const char *, ...), sched_getcpu(void); int main(void) { return !printf("%d", sched_getcpu()); }' |
        cc -static -o static -x c -
    run -0 rankseat run -n 1 --cpu-bind=map_cpu:1 --report=report.json ./static
    same "$output $(ranks '.verdict, .checked_at, .actual.cpus')" "1 unchecked exec 1"
}

@test "so is a setuid program, which ignores the preload" {
    [ "$(id -u)" = 0 ] || skip "needs root"
    install -m 4755 -o nobody "$(command -v sed)" setuid
    run -0 rankseat run -n 1 --cpu-bind=map_cpu:1 --report=report.json ./setuid -n 's/^Cpus_allowed_list:\t//p' /proc/self/status
    same "$output $(ranks .verdict)" "1 unchecked"
}

@test "the seat holds behind a shell and a Python wrapper" {
    needs python3
    run -0 rankseat run -n 2 --report=report.json sh -c '"$@"; true' sh \
        python3 -c 'import subprocess, sys; subprocess.run(sys.argv[1:])' "$PROBE" unbind
    same "$(field size) $(field cpus) $(ranks .verdict)" "2 2 0 1 corrected corrected"
}

@test "a container runtime gets no preload that its image could not load" {
    cp /bin/sh apptainer
    local inside='echo "[$LD_PRELOAD]" $(eval "$MY_CPUS")'
    run -0 rankseat run -n 1 --cpu-bind=map_cpu:1 --report=report.json ./apptainer -c "$inside"
    same "$output $(ranks .verdict)" "[] 1 unchecked"
    choose_library mpich4
    run -0 preloaded --cpu-bind=map_cpu:1 "$MPIEXEC" -n 1 ./apptainer -c "$inside"
    same "$output" "[] 1"
}

teams_fit() {
    run -0 "$@" "$PROGRAMS/team"
    same "$(sorted)" "0.0/2@0-1; 0.1/2@0-1"
    OMP_PROC_BIND=true run -0 "$@" "$PROGRAMS/team"
    same "$(sorted)" "0.0/2@0; 0.1/2@1"
}

@test "an OpenMP team has the seat's size, and keeps its own pinning" {
    teams_fit rankseat run -n 1 --strict
    OMP_PROC_BIND=true run -0 rankseat run -n 2 --strict "$PROGRAMS/team"
    same "$(sorted)" "0.0/1@0; 1.0/1@1"
}

@test "the same under a launcher that had bound the rank to one CPU" {
    choose_library openmpi4
    teams_fit preloaded --strict "$MPIEXEC" -n 1 --bind-to hwthread
}

@test "a thread that has left by MPI_Finalize is reported" {
    run -0 rankseat run -n 2 --report --report=report.json "$PROBE" escape@1
    same "$(ranks '.verdict, .at_finalize.stray_threads')" "ok 0 drift 1"
    mentions "$output" "rank 1 on $(uname -n) is not where the plan says: at MPI_Finalize a thread was on CPUs 0-"
    mentions "$output" "PAGES ON OWN NUMA NODES"
    run -125 rankseat run -n 2 --strict "$PROBE" escape@1
}

@test "librankseat knows every rank's seat and neighbours" {
    printf '1 : {host: 1; cpu: 0; gpu: {1,3}}\n2 : {host: 1; cpu: {1},{1}; gpu: 2}\n1 : {host: 1; cpu: 0}\n' |
        sed '1i oversubscribe-cpu: allow\noversubscribe-gpu: allow\noverlapping-rs: allow' >job.erf
    run -0 rankseat run --topology "$TOPOLOGIES/gpus.xml" --erf job.erf "$PROGRAMS/locality"
    same "$(field size) $(field local) $(field cpus)" "4 4 4 4 0 1 2 3 0 1 1 0"
    same "$(field gpus) $(field gpu)" "1,3 2 2 - 0:0/1 1:0/2 1:1/2 -1:-1/-1"
    [[ $(field buses) == 0000:??:00.0,0000:??:00.0\ 0000:* ]]
    same "$(field last | cut -d' ' -f1) $(field beyond)" "$(uname -n),3,0,-,0 NULL NULL NULL NULL"

    run -0 rankseat run --topology 'pack:2 [numa] core:1 pu:1' -n 3 -O --cpu-bind=map_cpu:1,0,1 "$PROGRAMS/locality"
    same "$(field package) $(field numa) $(field nodes)" "0:0/2 1:0/1 0:1/2 0:0/2 1:0/1 0:1/2 1 0 1"
}

@test "without a seat it answers -1 and NULL" {
    run -0 within_time "$PROGRAMS/locality"
    mentions "$output" "rank=-1 size=-1 local=-1 cpus=NULL nodes=NULL gpus=NULL buses=NULL node=-1:-1/-1"
}

@test "librankseat exports its API alone" {
    same "$(nm -D --defined-only "$BUILD/.libs/librankseat.so" | cut -d' ' -f3 | sort | xargs)" \
        "$(grep -o 'rankseat_[a-z_]*(' "$SOURCE/shim/rankseat.h" | tr -d '(' | sort | xargs)"
}

@test "the examples in C, Fortran and Python" {
    export LD_LIBRARY_PATH=$BUILD/.libs
    run -0 rankseat run --topology "$TOPOLOGIES/gpus.xml" -n 2 --cpu-bind=map_cpu:0,1 --gpus-per-task=1 "$BUILD/examples/mpi/split"
    same "$(sort <<<"$output" | sed 's/ on [^:]*//' | xargs)" "GPU 2: ranks 0 GPU 3: ranks 1 NUMA node 0: ranks 0 1"
    local expected="rank 0 of 2: CPUs 0, beside rank 0 on CPUs 0, NUMA color 0; rank 1 of 2: CPUs 1, beside rank 0 on CPUs 0, NUMA color 0"
    needs python3
    run -0 rankseat run -n 2 --topology 'core:2 pu:1' "$SOURCE/examples/python/seat.py"
    same "$(sorted)" "$expected"
    needs gfortran
    gfortran -std=f2008 -Wall -Werror "$SOURCE/shim/rankseat.f90" "$SOURCE/examples/fortran/seat.f90" -L"$BUILD/.libs" -lrankseat
    run -0 rankseat run -n 2 --topology 'core:2 pu:1' ./a.out
    same "$(sorted)" "$expected"
}

@test "two MPI jobs run in one process, and leave it as it was" {
    mkdir inner
    cp "$PROGRAMS/two_jobs" "$BUILD/.libs/librankseat-shim.so" .
    ulimit -Sn 256
    run -0 within_time ./two_jobs srun -n 2 -O --core-spec 1 --chdir inner --export ALL,ADDED=1 --report "$PROBE"
    same "$(grep -cE '^ *[01] .*\|.* ok' <<<"$output")" 4
    grep -q 'Max open files *256' state0
    diff state0 state1
    diff state0 state2
}
