#!/usr/bin/env bats
# What the agents do, through PRRTE and Open MPI 4's mpirun on this one machine.
# shellcheck disable=SC2016,SC2030,SC2031 # the ranks expand their own variables; bats sets output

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

@test "a signal that PRRTE needs as a carrier is named, and the job goes on" {
    needs "${OPENMPI5:-OPENMPI5}/bin/prterun"
    for path in "$PATH" "$PATH:$OPENMPI5/bin"; do
        rm -f out err
        XDG_CACHE_HOME=$PWD PATH=$path start --engine prrte -n 1 bash -c 'trap "echo prof; exit 0" PROF; echo up; while :; do sleep 9 & wait; done'
        eventually has_lines 1 out
        signal_launcher XCPU
        eventually grep -q "cannot pass signal $(kill -l XCPU)" err
        signal_launcher PROF
        finish
        same "$status $(xargs <out)" "0 up prof"
    done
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

@test "input for all ranks is refused when the launching host is listed by its address" {
    needs ip
    local address
    address=$(ip -4 -o address show scope global | awk -F '[ /]+' '{print $4; exit}')
    [ "$address" ] || skip "needs a kernel with an IPv4 address beside the loopback's"
    # A dry run checks what a launch does, and contacts no host.
    run -125 rankseat mpirun --dry-run --verbose --engine prrte --topology pu:2 --host "$address:2" --stdin all -n 2 cat
    mentions "$output" "cannot pass input to all ranks"
    run -0 rankseat mpirun --dry-run --verbose --engine prrte --topology pu:2 --host 203.0.113.77:2 --stdin all -n 2 cat
}

@test "through an engine too, a stalled reader holds back no seat and no message" {
    export XDG_CACHE_HOME=$PWD
    # shellcheck disable=SC2094 # the reader waits for the message
    rankseat jsrun --engine prrte -n 1 -c ALL_CPUS sh -c 'seq 200000; exit 3' 2>err |
        { eventually grep -qs 'exited with status 3' err && rankseat jsrun -n 1 -c ALL_CPUS cat >out; }
    same "${PIPESTATUS[*]}" "3 0"
    seq 200000 | cmp - out
    # More than the launcher keeps for a reader.
    rankseat run --engine prrte -n 1 seq 1500000 | { sleep 1 && cmp - <(seq 1500000); }
}

@test "without input, every rank reads the end of the file" {
    add_host_far
    run -0 rankseat srun --engine prrte -n 2 -i none wc -c
    same "$(sorted)" "0; 0"
}

# A job of two nodes under stand-ins for Slurm's commands. Their srun prints its words and fails.
pretend_slurm() {
    mkdir -p slurm && rm -rf rankseat
    cat >slurm/srun <<SCRIPT
#!/bin/sh
[ "\$1" != --mpi=list ] || { printf '\t%s\n' none ${PLUGINS-pmi2 pmix cray_shasta}; exit; }
echo "srun: \$* per_socket=\$SLURM_GPUS_PER_SOCKET gpus=\$SLURM_GPUS." >&2; exit 1
SCRIPT
    cat >slurm/scontrol <<SCRIPT
#!/bin/sh
echo asked >>asked
printf '%s\n' 'JobId=70 JobName=other' '     Nodes=c CPU_IDs=0 Mem=0 GRES=' 'JobId=7 JobName=ours' \
    '     Nodes=a CPU_IDs=0 Mem=0 GRES=${GRES_OF_A-}' '     Nodes=b CPU_IDs=0 Mem=0 GRES=${GRES_OF_B-}' \
    '   TresPerNode=gres/gpu:a100:1,gres/nic:2' 'MpiDefault              = ${DEFAULT:-(null)}'
SCRIPT
    chmod +x slurm/*
    export PATH=$PWD/slurm:$PATH XDG_CACHE_HOME=$PWD SLURM_JOB_ID=7 SLURM_JOB_NODELIST=a,b SLURM_CONF=/dev/null
}

# Takes the type that srun is to get, and then the arguments of rankseat srun.
srun_gets_type() {
    pretend_slurm
    run -125 rankseat srun --topology pu:1 -n 2 "${@:2}"
    mentions "$output" " --mpi=$1 "
}

@test "Slurm's MpiDefault is used where it can serve the program, and else a type that can" {
    needs mpicc.mpich
    MPICH_CC=cc mpicc.mpich -o mpich "$SOURCE/examples/mpi/hello.c"
    printf '#!/bin/sh\nexport A=1\nexec ./mpich "$@"\n' >wrapper && chmod +x wrapper
    srun_gets_type pmix "$PROBE"
    DEFAULT=pmix_v5 srun_gets_type pmix_v5 "$PROBE"
    DEFAULT=cray_shasta srun_gets_type pmix "$PROBE"
    DEFAULT=pmi2 PLUGINS=pmi2 srun_gets_type pmi2 "$PROBE"
    srun_gets_type pmi2 ./mpich
    DEFAULT=pmix srun_gets_type pmi2 ./wrapper
    DEFAULT=pmix srun_gets_type pmi2 sh -c 'cd .;env ./mpich >log'
    DEFAULT=pmix srun_gets_type pmi2 true "$(ldd mpich | grep -o '/[^ ]*/libmpich.so[^ ]*')"
    DEFAULT=cray_shasta srun_gets_type cray_shasta ./mpich
    DEFAULT=pspmix srun_gets_type pspmix true
    PLUGINS='' srun_gets_type none true
    SLURM_MPI_TYPE=pmix srun_gets_type pmix ./mpich
    SLURM_MPI_TYPE=pmix SLURM_STEP_ID=4294967290 srun_gets_type pmi2 ./mpich
    SLURM_MPI_TYPE=none SLURM_STEP_ID=4294967290 srun_gets_type pmi2 ./mpich
    SLURM_MPI_TYPE=none SLURM_STEP_ID=4294967290 srun_gets_type pmix "$PROBE"
}

@test "any --mpi goes to the real srun, and is named where there is none" {
    run -0 rankseat srun --mpi=cray_shasta -n 1 true
    mentions "$output" "--mpi=cray_shasta has no effect"
    run -0 rankseat srun --mpi=list
    same "$(xargs <<<"${output#*...}")" "none pmix pmi2"

    srun_gets_type pspmix --mpi=pspmix "$PROBE"
    run -0 rankseat srun --mpi=list
    mentions "$output" cray_shasta
    SLURMD_NODENAME=a run -125 rankseat srun --topology pu:1 -N 1 -n 1 --mpi=cray_shasta true
    mentions "$output" " --mpi=cray_shasta "
}

@test "a Slurm step asks for all GPUs if each node has some, and Slurm is asked once" {
    GRES_OF_A='nic:2,gpu:a100:3(IDX:0-2)' GRES_OF_B='gpu:a100:1(IDX:3),nic:2' pretend_slurm
    for _ in 1 2; do
        SLURM_GPUS=4 run -125 rankseat run -n 2 true
        [[ ${lines[0]} == "srun: "*" --gres=nic:2 "*" per_socket=1 gpus=." ]]
        same "${lines[*]:1}" "rankseat: a did not tell its topology: srun exited with status 1"
    done
    same "$(wc -l <asked)" 2

    GRES_OF_A='gpu:1(IDX:0)' GRES_OF_B=gpumem:4 pretend_slurm
    run -125 rankseat run -n 2 true
    mentions "$output" "per_socket= "
    rm -r asked rankseat
    run -0 rankseat plan --verbose --topology pu:1 -n 2 true
    [ ! -e asked ]
}

@test "--mpi=none sets no rank for Open MPI, through an engine as on this machine" {
    export XDG_CACHE_HOME=$PWD
    for engine in local prrte; do
        run -0 --separate-stderr rankseat srun --engine "$engine" -n 1 --mpi=none sh -c 'echo "${OMPI_COMM_WORLD_RANK-unset}"'
        same "$output" unset
        run -0 --separate-stderr rankseat srun --engine "$engine" -n 1 sh -c 'echo "${OMPI_COMM_WORLD_RANK-unset}"'
        same "$output" 0
    done
}

@test "in a Moab job of our own, the engine is not told of Torque, and the ranks are" {
    mkdir bin job && uname -n >job/nodes
    engine=$(command -v prterun || command -v orterun)
    printf '#!/bin/sh\necho "$PBS_ENVIRONMENT$PBS_JOBID" >%s/told\nexec %s "$@"\n' "$PWD" "$engine" >"bin/${engine##*/}"
    chmod +x bin/*
    export PATH=$PWD/bin:$PATH XDG_CACHE_HOME=$PWD PBS_ENVIRONMENT=PBS_BATCH PBS_JOBID=7 PBS_NODEFILE=$PWD/job/nodes
    run -0 rankseat run --engine prrte true
    same "$(cat told)" PBS_BATCH7
    touch job/seats
    RANKSEAT_SEATS=$PWD/job/seats run -0 rankseat run --engine prrte sh -c 'echo "$PBS_ENVIRONMENT$PBS_JOBID"'
    same "$output / $(cat told)" "PBS_BATCH7 / "
}
