#!/usr/bin/env bats
# mpirun and mpiexec as scripts, CMake and debuggers use them.
# shellcheck disable=SC2016 # the ranks expand these

load ../helpers

mpiexec() {
    [ -e mpiexec ] || ln -s "$RANKSEAT" mpiexec
    within_time ./mpiexec "$@"
}

@test "a line for Open MPI binds an MPI job, and reports it" {
    ln -s "$RANKSEAT" mpirun
    run -0 --separate-stderr within_time ./mpirun --allow-run-as-root -np 2 --use-hwthread-cpus \
        -H localhost:2 --mca btl self,vader -x CUDA_VISIBLE_DEVICES=3 --report-bindings --strict "$PROBE"
    same "$(field size)" "2 2"
    same "$(field cpus)" "0 1"
    same "$(field gpus)" "3 3"
    # shellcheck disable=SC2154
    same "$(grep -cw ok <<<"$stderr")" 2
}

@test "a rank file and an ordered list are what the kernel reports" {
    printf 'rank 1=localhost slot=0\r\nrank 0=localhost slot=1' >ranks
    run -0 mpiexec --use-hwthread-cpus --rankfile ranks "$PROBE"
    same "$(field cpus)" "1 0"
    run -0 mpiexec --map-by pe-list=1,0:ordered:hwtcpus "$PROBE"
    same "$(field cpus)" "1 0"
}

@test "a line for Hydra runs an MPICH job" {
    needs mpicc.mpich
    mpicc.mpich -DOMPI_COMM_TYPE_SOCKET=MPI_COMM_TYPE_SHARED -o probe "$SOURCE/tests/programs/probe.c" -pthread -lnuma
    run -0 mpiexec -hosts localhost -ppn 2 -bind-to hwthread -genv CUDA_VISIBLE_DEVICES 5 ./probe
    same "$(field sum)" "1 1"
    same "$(field cpus)" "0 1"
    same "$(field gpus)" "5 5"
}

@test "more ranks than cores run, with a warning" {
    run -0 mpiexec -n 3 "$PROBE"
    mentions "$output" "gets 3 ranks, but has"
    same "$(field sum)" "3 3 3"
    same "$(field cpus)" "0-1 0-1 0-1"
    run -0 mpiexec -n 3 --oversubscribe true
    same "$output" ""
}

@test "each app starts in its own folder with its own variables" {
    mkdir one two
    printf '#!/bin/sh\necho "$RANKSEAT_RANK $A$B$C ${PWD##*/}"\n' | tee one/say >two/speak
    chmod +x one/say two/speak
    run -0 mpiexec --oversubscribe -x A=a -n 1 -wdir one -env B b ./say : \
        -n 2 -wdir two -path "$PWD/two" -x A=x -x C=c speak
    same "$(sorted)" "0 ab one; 1 xc two; 2 xc two"
    run -0 mpiexec -n 1 -wdir one -env B b ./say
    same "$output" "0 b one"
}

@test "the MPI standard's programs without counts run on the hosts that a variable names" {
    echo 'localhost slots=1' >hosts
    OMPI_MCA_orte_default_hostfile=hosts run -0 --separate-stderr mpiexec --mca mca_base_env_list A=a \
        sh -c 'echo "$A $RANKSEAT_SIZE"' : echo b
    same "$(sorted)" "a 2; b"
    mentions "$stderr" "gets 2 ranks"
}

@test "a missing folder or program of a later app starts no rank" {
    run -125 mpiexec -q -n 1 touch started : -n 1 -wdir absent true
    mentions "$output" absent
    run -127 mpiexec -q -n 1 touch started : -n 1 ./absent
    [ ! -e started ]
}

@test "output is tagged, input goes to one rank, and time runs out" {
    run -0 mpiexec -q -n 2 --tag-output --stdin 1 sh -c 'cat; echo "e$RANKSEAT_RANK" >&2' <<<word
    same "$(sorted)" "[1,0]<stderr>: e0; [1,1]<stderr>: e1; [1,1]<stdout>: word"
    run -0 mpiexec -n 1 --stdin none cat <<<word
    same "$output" ""
    MPIEXEC_TIMEOUT=0.2 run -124 mpiexec -n 1 sleep 60
}

@test "gdb stops one rank at a breakpoint, obeys the input, and the job goes on" {
    needs gdb
    printf '%s\n' 'set breakpoint pending on' 'break MPI_Finalize' run 'print 6 * 7' delete continue >commands
    run -0 mpiexec --use-hwthread-cpus --strict --report=report.json \
        -n 1 gdb -q -nx --readnever "$PROBE" : -n 1 "$PROBE" <commands
    mentions "$output" '= 42'
    mentions "$output" 'MPI_Finalize ()'
    mentions "$output" 'exited normally'
    output=${output//(gdb) /}
    same "$(field sum)" "1 1"
    same "$(field cpus)" "0 1"
    same "$(ranks .verdict)" "ok ok"
}

@test "valgrind runs one rank on its seat" {
    needs valgrind
    PATIENCE=$((3 * PATIENCE)) run -0 mpiexec --use-hwthread-cpus --strict --report=report.json \
        -n 1 "$PROBE" : -n 1 valgrind --log-file=log "$PROBE"
    same "$(field sum)" "1 1"
    same "$(field cpus)" "0 1"
    same "$(ranks .verdict)" "ok ok"
    grep -q 'ERROR SUMMARY' log
}

@test "as CMake's MPIEXEC_EXECUTABLE, it gives the tests of ctest -j different cores" {
    needs ctest
    [ "$(rankseat mpirun --dry-run --format json | jq '.ranks | length')" = 2 ] || skip "needs two cores"
    ln -s "$RANKSEAT" mpiexec
    # Each test waits for the other, so that they do run at once.
    cat >meet <<'END'
#!/bin/sh
"$2" >"$1.new" && mv "$1.new" "$1.out"
until [ -e a.out ] && [ -e b.out ]; do sleep 0.05; done
END
    chmod +x meet
    cat >CMakeLists.txt <<'END'
cmake_minimum_required(VERSION 3.18)
project(seats C)
find_package(MPI REQUIRED)
add_executable(probe ${PROBE_SOURCE})
target_link_libraries(probe MPI::MPI_C numa pthread)
enable_testing()
foreach(name a b)
  add_test(NAME ${name} COMMAND ${MPIEXEC_EXECUTABLE} ${MPIEXEC_NUMPROC_FLAG} 1 ${MPIEXEC_PREFLAGS}
           ${CMAKE_SOURCE_DIR}/meet ${name} $<TARGET_FILE:probe> ${MPIEXEC_POSTFLAGS})
endforeach()
END
    cmake -B tree -DMPIEXEC_EXECUTABLE="$PWD/mpiexec" -DPROBE_SOURCE="$SOURCE/tests/programs/probe.c"
    cmake --build tree
    ctest --test-dir tree -j 2 --timeout "$PATIENCE" --output-on-failure
    same "$(grep -oh 'cpus=[^ ]*' tree/[ab].out | sort | xargs)" "cpus=0 cpus=1"
}
