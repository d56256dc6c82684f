#!/usr/bin/env bats
# Jobs as users submit them, on the cluster of tests/cluster/run-current.
# shellcheck disable=SC2016 # the jobs expand their own variables

load ../cluster

# "./seat [PROGRAM]" prints RANK:HOST:CPUS:GIVEN:OPEN as the kernel has them. GIVEN are the device
# files of the rank's GPUs, and OPEN those that its cgroup lets it open.
write_seat_script() {
    mkdir lib && ln -s "$PROGRAMS/nvml.so" lib/libnvidia-ml.so.1
    export LD_LIBRARY_PATH=$PWD/lib
    cat >seat <<'SCRIPT'
#!/bin/bash
while read -r key cpus && [ "$key" != Cpus_allowed_list: ]; do :; done </proc/self/status
for gpu in 0 1 2; do
    { : <"/dev/nvidia$gpu"; } 2>"said$RANKSEAT_RANK"
    [[ $(<"said$RANKSEAT_RANK") != *"No such device"* ]] || open+=$gpu
done
given=${CUDA_VISIBLE_DEVICES/GPU-bbbb/0} given=${given/GPU-cccc/1} given=${given/GPU-aaaa/2}
# An index counts the GPUs that the rank may open, in the stand-in's bus order.
[[ -z $RANKSEAT_GPUS || $CUDA_VISIBLE_DEVICES == GPU-* ]] || given=$(tr 012 "$(tr -cd "$open" <<<201)" <<<"$given")
echo "seat=$RANKSEAT_RANK:$(</proc/sys/kernel/hostname):$cpus:$given:$open"
exec "$@"
SCRIPT
    chmod +x seat
}

# Some of those fields, in rank order.
seats() {
    grep '^seat=' <<<"$output" | cut -d= -f2 | sort -n | cut -d: -f"$1" | xargs
}

# A job script that runs each layout with each MPI library.
write_job_script() {
    write_seat_script
    cat >job.erf <<ERF
oversubscribe-gpu: allow
rank: 3 : {host: 1; cpu: {4-5}; gpu: {2}}
rank: 4,0 : {host: 3; cpu: {1},{4:2}; gpu: {1}}
rank: 2,1 : {host: 2; cpu: {0},{2}; gpu: {0}}
ERF
    cat >job <<'SCRIPT'
#!/bin/sh -e
for probe in probe probe-mpich; do
    "$1" run -n 7 -c 2 -m plane=2 --gpus-per-task=1 --strict ./seat "$2/$probe" >"plane.$probe" 2>&1
    "$1" run --erf job.erf --strict ./seat "$2/$probe" >"erf.$probe" 2>&1
done
SCRIPT
    chmod +x job
    # Over TCP, MPICH now and then hangs in MPI_Finalize, under its own launcher too.
    export UCX_TLS=self,sysv
}

# The planner counts GPUs in bus order, in which the device files are 2, 0 and 1.
check_job_output() {
    tail -n 30 plane.* erf.*
    for probe in probe probe-mpich; do
        output=$(cat "plane.$probe")
        same "$(seats 1-4)" "0:n1:0-1:2 1:n1:2-3:0 2:n2:0-1:2 3:n2:2-3:0 4:n3:0-1:2 5:n3:2-3:0 6:n1:4-5:1"
        same "$(field sum) / $(field cpus)" "21 21 21 21 21 21 21 / $(seats 3)"
        same "$(seats 5)" "012 012 012 012 012 012 012"
        output=$(cat "erf.$probe")
        same "$(seats 1-4)" "0:n3:4-5:0 1:n2:2:2 2:n2:0:2 3:n1:4-5:1 4:n3:1:0"
        same "$(field sum) / $(field cpus)" "10 10 10 10 10 / $(seats 3)"
        same "$(seats 5)" "012 012 012 012 012"
    done
}

@test "from sbatch, Open MPI and MPICH reduce on their seats and may open their GPUs" {
    write_job_script
    PATIENCE=$((4 * PATIENCE)) run within_time sbatch --wait -N 3 --exclusive --gres=gpu:1 job "$RANKSEAT" "$PROGRAMS"
    check_job_output
}

@test "from salloc, Open MPI and MPICH reduce on their seats and may open their GPUs" {
    write_job_script
    PATIENCE=$((4 * PATIENCE)) run within_time salloc -N 3 --ntasks-per-node=3 -c 2 --gpus-per-task=1 --exclusive ./job "$RANKSEAT" "$PROGRAMS"
    check_job_output
}

# Takes salloc's options. One unbound rank on each node must have what Slurm says that the job has.
job_holds() {
    run -0 within_time salloc -Q -N 2 "$@" sh -c 'scontrol --details show job "$SLURM_JOB_ID" >granted &&
        exec "$0" run -N 2 -n 2 --cpu-bind=none ./seat true' "$RANKSEAT"
    local nodes cpus gpus granted=()
    while read -r nodes cpus gpus; do
        gpus=${gpus/0-2/012}
        granted+=("$cpus:${gpus//[,-]/}")
        [[ $nodes != *[* ]] || granted+=("${granted[-1]}")
    done < <(sed -En 's/^ *Nodes=(\S+) CPU_IDs=(\S+) [^(]*(\(IDX:(.*)\))?$/\1 \2 \4/p' granted)
    same "$(seats 3,5) for $*" "${granted[*]} for $*"
}

@test "the step holds all of the job's CPUs and GPUs, however the job has asked for them" {
    write_seat_script
    job_holds --ntasks-per-node=3 -c 2 --gpus-per-task=1
    job_holds -n 3 -c 2 --gpus=fake:3
    job_holds -n 2 -c 4 --gpus-per-node=2
    job_holds -n 2 -c 4 --gres=gpu:1
    job_holds --exclusive
    job_holds -n 2 -c 4
}

@test "a program without MPI runs where Slurm has no pmix plugin, and Slurm's refusal comes first" {
    mkdir plugins
    ln -s /usr/lib/*/slurm-wlm/*.so plugins && rm plugins/mpi_pmix*
    { cat "$SLURM_CONF" && echo "PluginDir=$PWD/plugins"; } >slurm.conf
    allocate --nodes=2
    SLURM_CONF=$PWD/slurm.conf run -0 rankseat run -N 2 -n 2 uname -n
    same "$(sorted)" "n1; n2"
    SLURM_CONF=$PWD/slurm.conf run -125 rankseat srun --mpi=pmix -N 2 -n 2 true
    same "${lines[0]%%:*} / ${lines[-1]}" "srun / rankseat: srun could not start the job, and exited with status 1"
}

@test "the tutorial's Slurm script works" {
    write_seat_script
    mpicc.openmpi -O2 -fopenmp -o pi "$SOURCE/examples/mpi/pi.c"
    sed -n '/^## .*Slurm/,$p' "$SOURCE/docs/tutorial.md" | shell_blocks >commands
    PATH=$BUILD:$PATH run -0 within_time bash -e commands
    mentions "$output" "pi is 3.14159265"
    same "$(awk '$12 == "ok" {print $1, $2}' <<<"$output" | xargs)" "0 n1 1 n1 2 n2 3 n2"
}
