#!/usr/bin/env bats
# What the agents do, through PRRTE and Open MPI 4's mpirun on this one machine.
# shellcheck disable=SC2016 # the ranks expand their own variables

load ../helpers

# Runs "rankseat run" through each, and then a check.
through_each() {
    needs "${OPENMPI5:-OPENMPI5}/bin/prterun"
    export XDG_CACHE_HOME=$PWD OMPI_MCA_pml=ob1 OMPI_MCA_btl=self,vader
    for path in "$PATH" "$PATH:$OPENMPI5/bin"; do
        PATH=$path run "-$1" rankseat run --engine prrte "${@:3}"
        eval "$2"
    done
}

# The host far.invalid is this machine, behind a stand-in for ssh.
add_host_far() {
    printf '#!/bin/sh\nshift\nexec sh -c "$*"\n' >shell && chmod +x shell
    echo "RemoteShell=$PWD/shell" >site.conf
    export RANKSEAT_CONFIG=$PWD/site.conf XDG_CACHE_HOME=$PWD
}

@test "a fatal MPI error gives the engine's status" {
    through_each 6 '[[ $output != *daemon* ]]' -n 2 "$PROBE" misuse@1
}

@test "all output before MPI_Abort arrives, and so does its code" {
    through_each 42 'same "$(grep -c "^[0-9]*$" <<<"$output")" 40000' -n 2 sh -c 'seq 20000; exec "$0" abort@1' "$PROBE"
}

@test "a rank's helper lives until the last rank has ended" {
    through_each 0 'rm done' -n 2 sh -c 'if [ "$RANKSEAT_RANK" = 0 ]; then (sleep 1; touch done) & else until [ -e done ]; do sleep 0.1; done; fi'
    through_each 0 'mentions "$output" "ending the processes that the ranks left running"; all_gone pids' -n 1 sh -c 'sleep 1000 & echo $! >pids'
}

@test "a descendant in a process group of its own gets the signal and the grace" {
    echo 'trap "sleep 1; echo saved; exit" TERM; sleep 20 & kill -USR1 "$1"; wait' >checkpoint
    through_each 3 'mentions "$output" saved' -n 1 --grace 10 sh -c 'trap "exit 3" USR1; timeout 50 sh checkpoint $$ & wait'
}

@test "a missing engine is named, with what to install" {
    run -125 within_time env PATH=/nonexistent "$RANKSEAT" run --hosts a,b -n 2 /bin/true
    mentions "$output" "install Open MPI"
    run -125 rankseat run --engine slurm true
    mentions "$output" "salloc or sbatch"
}

@test "a host that never answers is named" {
    printf '#!/bin/sh\nexec sleep 30\n' >silent && chmod +x silent
    echo "RemoteShell=$PWD/silent" >site.conf
    XDG_CACHE_HOME=$PWD run -125 rankseat run --config site.conf --hosts absent.invalid --time-limit 2 true
    mentions "$output" "absent.invalid did not tell its topology"
}

@test "files of input and output are named from the ranks' folder, as without an engine" {
    mkdir inner && echo hello >inner/in
    XDG_CACHE_HOME=$PWD rankseat srun --engine prrte -n 1 -D inner -i in -o out cat
    same "$(cat inner/out)" hello
}

@test "a rank can start a job through an engine" {
    needs "${OPENMPI5:-OPENMPI5}/bin/prterun"
    for path in "$PATH" "$PATH:$OPENMPI5/bin"; do
        PATH=$path run -0 rankseat run -n 1 -x "XDG_CACHE_HOME=$PWD" "$RANKSEAT" run --engine prrte -n 2 sh -c 'echo "[$PMI_PORT]"; exec "$0"' "$PROBE"
        same "$(field size) $(grep -cxF '[]' <<<"$output")" "2 2 2"
    done
}

@test "a PMI_FD that has outlived its descriptor costs no output" {
    for fd in 4 5; do
        PMI_FD=$fd through_each 0 'mentions "$output" hello' -n 1 -x "PMI_FD=$fd" echo hello
    done
}

@test "an empty XDG_CACHE_HOME counts as none" {
    add_host_far
    HOME=$PWD XDG_CACHE_HOME='' rankseat run --hosts far.invalid -n 1 true
    ls .cache/rankseat/nodes-*
}

@test "a protocol that the engine lacks is named" {
    XDG_CACHE_HOME=$PWD run -0 rankseat srun --engine prrte --mpi=pmi2 -n 1 true
    mentions "$output" "--mpi=pmi2 has no effect"
}

@test "a broadcast says why it cannot write, and removes nothing unasked" {
    run -125 rankseat broadcast receive missing/plan </dev/null
    mentions "$output" "missing/plan: No such file"
    touch plan
    run -125 rankseat broadcast show plan
    [ -e plan ]
}

@test "a large plan reaches the launching host too, and quietly" {
    add_host_far
    through_each 0 'same "$(grep -cx 100000 <<<"$output")" 2; [[ $output != *ERROR* ]]' --hosts "$(uname -n),far.invalid" -N 2 -n 2 sh -c 'echo ${#0}' "$(printf %100000s x)"
}

@test "input for all ranks reaches other hosts, and is refused where PRRTE would lose it" {
    add_host_far
    echo hello >in
    run -0 --separate-stderr rankseat srun --hosts far.invalid -n 2 -i in cat
    same "$(sorted)" "hello; hello"
    run -125 rankseat srun --engine prrte -n 2 -i in cat
    mentions "$output" "cannot pass input to all ranks"
}

@test "without input, every rank reads the end of the file" {
    add_host_far
    run -0 rankseat srun --engine prrte -n 2 -i none wc -c
    same "$(sorted)" "0; 0"
}
