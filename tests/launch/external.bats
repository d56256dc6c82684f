#!/usr/bin/env bats
# The shim and "rankseat exec" under other launchers, and the audit.
# shellcheck disable=SC2016 # the ranks expand their own variables

load ../helpers
load ../languages/libraries

swapped() {
    echo 'rank: 1,0 : {host: 1; cpu: {0},{1}}' >swapped.erf
}

@test "mpirun passes the preload on, and its own binding is replaced" {
    choose_library openmpi4
    swapped
    run -0 within_time "$MPIEXEC" -n 2 --bind-to core -x LD_PRELOAD="$SHIM" -x RANKSEAT_OPTIONS='--erf swapped.erf' "$PROBE"
    same "$(field size) $(field cpus)" "2 2 1 0"
    same "$(grep -vc ^rank= <<<"$output")" 0
}

@test "exec seats the ranks of mpirun, and brings the shim" {
    choose_library openmpi4
    swapped
    run -0 within_time "$MPIEXEC" -n 2 "$RANKSEAT" exec --erf swapped.erf --report "$PROBE" unbind
    same "$(field cpus)" "1 0"
    same "$(grep -c 'the plan | what the kernel' <<<"$output") $(grep -c corrected <<<"$output")" "1 2"
}

@test "prterun, which tells a rank nothing but through PMIx" {
    choose_library openmpi5
    compile mpicc "$SOURCE/tests/languages/seat.c"
    run -0 preloaded '--cpu-bind=map_cpu:1,0 --report' "$OPENMPI5/bin/prterun" -n 2 ./program
    same "$(field size) $(field before) $(field cpus)" "2 2 1 0 1 0"
    run -0 within_time "$OPENMPI5/bin/prterun" -n 2 "$RANKSEAT" exec --cpu-bind=map_cpu:1,0 sh -c 'echo $RANKSEAT_RANK $(eval "$MY_CPUS")'
    same "$(sorted)" "0 1; 1 0"
}

@test "the node is what the launcher is allowed, not the mask that a rank inherits" {
    choose_library mpich4
    run -0 preloaded '' "$MPIEXEC" -n 1 -bind-to hwthread sh -c "$MY_CPUS"
    same "$output" 0-1
    run -0 preloaded '' taskset -c 1 "$MPIEXEC" -n 1 sh -c "$MY_CPUS"
    same "$output" 1
}

@test "arguments, argv[0] and a script's interpreter survive the second exec" {
    choose_library mpich4
    printf '#!/bin/sh\nprintf "[%%s]" "$0" "$@"\n' >script && chmod +x script
    run -0 preloaded '-n 1' "$MPIEXEC" -n 1 ./script '' 'a b' --
    same "$output" "[./script][][a b][--]"
}

@test "a layout that disagrees with the launcher is refused" {
    choose_library mpich4
    swapped
    run -125 preloaded '--erf swapped.erf' "$MPIEXEC" -n 1 touch ran
    mentions "$output" "swapped.erf has 2 ranks, but the launcher has started 1"
    echo '1 : {host: elsewhere; cpu: 0}' >far.erf
    run -125 preloaded "--erf far.erf --hosts $(uname -n),elsewhere" "$MPIEXEC" -n 1 touch ran
    mentions "$output" "far.erf puts rank 0 on elsewhere, but the launcher has started it on $(uname -n)"
    run -125 preloaded '-n 3' "$MPIEXEC" -n 1 touch ran
    mentions "$output" "-n asks for 3 ranks, but the launcher has started 1"
    run -125 preloaded 'cores' "$MPIEXEC" -n 1 touch ran
    mentions "$output" 'RANKSEAT_OPTIONS may hold only options, and "cores" is not one'
    run -125 preloaded '--label' "$MPIEXEC" -n 1 touch ran
    [ ! -e ran ]
}

@test "without a launcher the shim is inert, and exec says what it is for" {
    run -0 preloaded '--cpu-bind=map_cpu:1' sh -c "$MY_CPUS"
    same "$output" 0-1
    SLURM_PROCID=0 SLURM_LOCALID=0 run -0 preloaded '--cpu-bind=map_cpu:1' sh -c "$MY_CPUS"
    same "$output" 0-1
    run -125 rankseat exec true
    mentions "$output" "rankseat run"
}

@test "a report covers ranks that use no MPI, and keeps their exit status" {
    choose_library mpich4
    run -0 preloaded '-n 2 --report=report.json' "$MPIEXEC" -n 2 true
    same "$(ranks '.verdict, .actual.cpus')" "unchecked 0 unchecked 1"
    run -3 preloaded '-n 1 --report' "$MPIEXEC" -n 1 sh -c 'exit 3'
}

@test "a report waits for a rank that is stopped and continued" {
    choose_library mpich4
    run -3 preloaded '-n 1 --report' "$MPIEXEC" -n 1 sh -c '(until grep -q ^State:.T /proc/$$/status; do sleep 0.05; done; kill -CONT $$) & kill -STOP $$; exit 3'
    mentions "$output" unchecked
}

@test "with a report, the launcher still learns of a crash and of a deserter" {
    choose_library openmpi4
    for rank in 0 1; do
        run -137 preloaded '-n 2 --report' "$MPIEXEC" -n 2 "$PROBE" "crash@$rank"
        run -1 preloaded '-n 2 --report' "$MPIEXEC" -n 2 "$PROBE" "desert@$rank"
    done
}

@test "--strict ends a rank that cannot be put back, or that has left by MPI_Finalize" {
    choose_library openmpi4
    run -125 preloaded '--strict' "$MPIEXEC" -n 2 taskset -c 0,1 "$PROGRAMS/refuse" cpus "$PROBE"
    mentions "$output" "is not where the plan says"
    run -125 preloaded '--strict' "$MPIEXEC" -n 2 "$PROBE" escape
    mentions "$output" "at MPI_Finalize a thread was on CPUs 0-"
}

faults() {
    jq -r '[.faults[].kind] | join(" ")' audit.json
}

@test "an audit moves nothing, and names shared and idle cores with the option that fixes them" {
    choose_library openmpi4
    run -0 preloaded '--report --report=audit.json' "$MPIEXEC" -n 2 taskset -c 1 "$PROBE"
    same "$(field cpus) $(faults)" "1 1 shared_core idle_cores"
    mentions "$output" "ranks 0-1: they share the cores of CPUs 1"
    mentions "$output" "1 of 2 cores is idle: CPUs 0"
    run -0 preloaded "$(jq -r '.faults[0].fix' audit.json | cut -d' ' -f1)" "$MPIEXEC" -n 2 taskset -c 1 "$PROBE"
    same "$(field cpus)" "0 1"
}

@test "an audit's fix in the launcher's own options cures the fault" {
    local library fix
    for library in openmpi4 mpich4; do
        choose_library $library
        run -0 preloaded --report=audit.json "$MPIEXEC" -n 2 --bind-to none "$PROBE"
        same "$(faults)" shared_core
        read -ra fix < <(jq -r '.faults[0].fix | sub(".*own "; "")' audit.json)
        run -0 preloaded --report=audit.json "$MPIEXEC" -n 2 "${fix[@]}" "$PROBE"
        same "$(field cpus) $(faults)" "0 1 "
    done
}

@test "an audit leaves an OpenMP team as it would have been" {
    choose_library openmpi4
    OMP_PROC_BIND=true run -0 preloaded --report=audit.json "$MPIEXEC" -n 1 --bind-to none "$PROGRAMS/team"
    same "$(sorted) $(faults)" "0.0/2@0; 0.1/2@1 "
    run -125 preloaded --report=missing/audit.json "$MPIEXEC" -n 1 touch ran
    [ ! -e ran ]
}

@test "GPUs that srun has dealt out are not planned again" {
    SLURM_STEP_ID=0 SLURM_PROCID=0 SLURM_LOCALID=0 SLURM_GTIDS=0,1 SLURM_STEP_NUM_TASKS=2 SLURM_STEP_NODELIST=n1 \
        SLURM_GPUS_ON_NODE=2 CUDA_VISIBLE_DEVICES=0 run -125 rankseat exec --gpus-per-task=1 true
    mentions "$output" "--gpu-bind=none"
}

@test "an audit of a good layout finds nothing, whatever threads MPI has" {
    choose_library openmpi4
    run -0 preloaded '--report --strict' "$MPIEXEC" -n 2 --bind-to hwthread "$PROBE"
    mentions "$output" "no fault was found"
}

@test "an audit finds too many threads, a seat across NUMA nodes and a far GPU" {
    choose_library openmpi4
    OMP_NUM_THREADS=3 run -0 preloaded --report=audit.json "$MPIEXEC" -n 2 --bind-to hwthread "$PROGRAMS/team"
    same "$(faults) $(jq -r '.faults[0].fix' audit.json)" "too_many_threads OMP_NUM_THREADS=1 gives each thread a CPU"

    local two_nodes="--report=audit.json --topology 'pack:2 [numa] core:1 pu:1'"
    run -0 preloaded "$two_nodes" "$MPIEXEC" -n 1 --bind-to none "$PROBE"
    same "$(faults)" across_numa_nodes
    printf 'GPU0=vendor=nvidia cpus=0\nGPU1=vendor=nvidia cpus=1\n' >site.conf
    run -0 preloaded "$two_nodes --config site.conf" "$MPIEXEC" -n 2 --bind-to hwthread env CUDA_VISIBLE_DEVICES=0 "$PROBE"
    same "$(jq -r '.faults[] | .kind + " " + .fact[:7]' audit.json)" "far_gpu rank 1:"
    run -125 preloaded "$two_nodes --strict" "$MPIEXEC" -n 1 --bind-to none "$PROBE" wait
}

@test "librankseat answers under another launcher, also behind a wrapper that closes descriptors" {
    choose_library mpich4
    needs python3
    run -0 preloaded --cpu-bind=map_cpu:1,0 "$MPIEXEC" -n 2 python3 -c 'import subprocess, sys; subprocess.run(sys.argv[1:])' "$PROGRAMS/locality"
    same "$(field cpus) $(field node)" "1 0 0:0/2 0:1/2"
    same "$(field last)" "$(uname -n),1,0,-,0 $(uname -n),1,0,-,0"
}

@test "exec and the preload seat a task by the variables of Flux or PALS" {
    local where=(sh -c 'echo "$RANKSEAT_RANK/$RANKSEAT_SIZE $RANKSEAT_LOCAL_RANK $(eval "$MY_CPUS")"')
    local flux=(env FLUX_URI=local:///none FLUX_JOB_ID=f1 FLUX_JOB_SIZE=4 FLUX_JOB_NNODES=2 FLUX_TASK_LOCAL_ID=1)
    local pals=(env PALS_APID=a PALS_NODEID=1 PALS_RANKID=3 PMI_SIZE=4)
    for task in "${flux[*]} FLUX_TASK_RANK=3" "${pals[*]} PMI_LOCAL_RANK=1 PMI_LOCAL_SIZE=2" "${pals[*]} PALS_LOCAL_RANKID=1 PALS_LOCAL_SIZE=2"; do
        read -ra task <<<"$task"
        run -0 within_time "${task[@]}" "$RANKSEAT" exec --cpu-bind=map_cpu:1,0 "${where[@]}"
        same "$output" "3/4 1 0"
        run -0 preloaded --cpu-bind=map_cpu:0,1 "${task[@]}" "${where[@]}"
        same "$output" "3/4 1 1"
    done
    run -125 within_time "${flux[@]}" FLUX_TASK_RANK=2 "$RANKSEAT" exec true
    mentions "$output" "--tasks-per-node"
    FLUX_URI=local:///none run -0 rankseat topo
}
