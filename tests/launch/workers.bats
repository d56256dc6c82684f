#!/usr/bin/env bats
# --framework and torchrun's workers, with stand-ins. tests/frameworks has the real PyTorch and JAX.
# shellcheck disable=SC2016,SC2030,SC2031 # the ranks expand their own variables; bats sets output

load ../helpers
load ../languages/libraries

# GPUs 0 and 1 are beside CPU 1, and 2 and 3 beside CPU 0.
describe_four_gpus() {
    printf 'Topology=core:2 pu:1\nGPU0-1=vendor=nvidia cpus=1\nGPU2-3=vendor=nvidia cpus=0\n' >site.conf
    export RANKSEAT_CONFIG=$PWD/site.conf
}

# Starts two workers as torchrun does, on the second of two hosts.
make_torchrun() {
    cat >torchrun <<'END'
#!/bin/sh
export TORCHELASTIC_RUN_ID=none WORLD_SIZE=4 LOCAL_WORLD_SIZE=2 GROUP_RANK=1
[ "$1" != --virtual-local-rank ] || shift
RANK=2 LOCAL_RANK=0 "$@" &
RANK=3 LOCAL_RANK=1 "$@"
wait $!
END
    chmod +x torchrun
}

@test "torch's variables describe the job, and no thread is pinned" {
    local show='echo $RANK $WORLD_SIZE $LOCAL_RANK $LOCAL_WORLD_SIZE $GROUP_RANK $GROUP_WORLD_SIZE $MASTER_ADDR \
        $OMP_NUM_THREADS $OMP_PLACES $OMP_PROC_BIND $TORCHELASTIC_USE_AGENT_STORE'
    TORCHELASTIC_USE_AGENT_STORE=True run -0 rankseat run -n 2 --framework torch sh -c "$show"
    same "$(sorted)" "0 2 0 2 0 1 127.0.0.1 1; 1 2 1 2 0 1 127.0.0.1 1"
    run -0 rankseat jsrun -n 1 -c 2 -b rs --framework torch sh -c "$show"
    same "$output" "0 1 0 1 0 1 127.0.0.1 2"
    run -125 rankseat run --framework torch --omp true
    mentions "$output" "data loaders"
}

@test "the user's address, port and thread count stand" {
    MASTER_ADDR=localhost MASTER_PORT=29500 OMP_NUM_THREADS=7 \
        run -0 --separate-stderr rankseat run -n 1 --framework torch sh -c 'echo $MASTER_ADDR $MASTER_PORT $OMP_NUM_THREADS'
    same "$output" "localhost 29500 7"
    JAX_COORDINATOR_PORT=29500 run -0 --separate-stderr rankseat run -n 1 --framework jax printenv JAX_COORDINATOR_ADDRESS
    same "$output" 127.0.0.1:29500
}

@test "a job's port is kept from others, and is free for its server" {
    needs python3
    run -0 rankseat run -n 1 --framework torch python3 -c '
import os, socket
address = ("127.0.0.1", int(os.environ["MASTER_PORT"]))
try:
    socket.socket().bind(address)
except OSError:
    print("kept")
socket.create_server(address)
print("served")'
    same "$(sorted)" "kept; served"
    run -0 rankseat run -n 1 --framework torch sh -c 'echo $MASTER_PORT; "$0" run -n 1 --framework torch printenv MASTER_PORT' "$RANKSEAT"
    same "$(sort -u <<<"$output" | grep -c '^[0-9]\{5\}$')" 2
}

@test "through an engine, all ranks get one port on rank 0's host" {
    printf '#!/bin/sh\nshift\nexec sh -c "$*"\n' >shell && chmod +x shell
    echo "RemoteShell=$PWD/shell" >site.conf
    XDG_CACHE_HOME=$PWD run -0 rankseat run --config site.conf --hosts "far.invalid,$(hostname)" -N 2 -n 2 --framework torch \
        sh -c 'echo $RANK $LOCAL_RANK $GROUP_RANK $GROUP_WORLD_SIZE $MASTER_ADDR:$MASTER_PORT'
    local port=${output##*:}
    ((port >= 20000))
    same "$(sorted)" "0 0 0 2 far.invalid:$port; 1 0 1 2 far.invalid:$port"
}

@test "the device at a rank's LOCAL_RANK is the GPU of its plan" {
    describe_four_gpus
    local show='echo $LOCAL_RANK $RANKSEAT_GPUS $CUDA_VISIBLE_DEVICES'
    run -0 --separate-stderr rankseat run -n 2 --gpus-per-node=4 --gpu-bind=map_gpu:3,0 --framework torch sh -c "$show"
    same "$(sorted)" "0 3 3,0; 1 0 3,0"
    run -125 rankseat run -O -n 2 --gpus-per-node=1 --framework torch true
    mentions "$output" "shares its GPU"
    run -0 --separate-stderr rankseat run -n 2 --gpus-per-node=1 --gpu-visibility assigned --framework torch sh -c "$show"
    same "$(grep -c '^[01] \(.\) \1$' <<<"$output")" 2
}

@test "jax gets a rank, a size and its own devices" {
    describe_four_gpus
    run -0 rankseat run -n 2 --gpus-per-task=2 --framework jax sh -c \
        'echo $SLURM_PROCID $SLURM_LOCALID $SLURM_NTASKS ${SLURM_JOB_ID:+job} ${SLURM_STEP_NODELIST:+hosts} $JAX_LOCAL_DEVICE_IDS $CUDA_VISIBLE_DEVICES'
    same "$(sorted)" "0 0 2 job hosts 0,1 0,1; 1 1 2 job hosts 0,1 2,3"
}

@test "exec and the preload seat the workers of torchrun, also inside a Slurm step" {
    make_torchrun
    describe_four_gpus
    local show='echo $RANKSEAT_RANK $(eval "$MY_CPUS") $RANKSEAT_GPUS $CUDA_VISIBLE_DEVICES'
    local options=(--strict --gpus-per-node=4 '--gpu-bind=map_gpu:0,3')
    run -0 within_time ./torchrun "$RANKSEAT" exec "${options[@]}" sh -c "$show"
    same "$(sorted)" "2 1 0 0,3; 3 0 3 0,3"
    SLURM_STEP_ID=0 SLURM_PROCID=1 SLURM_LOCALID=0 run -0 preloaded "${options[*]}" ./torchrun sh -c "$show"
    same "$(sorted)" "2 1 0 0,3; 3 0 3 0,3"
    run -125 within_time ./torchrun --virtual-local-rank "$RANKSEAT" exec true
    mentions "$output" "leave it out"
}

@test "of torchrun and mpirun, the nearer ancestor counts" {
    local mpirun=(mpirun.openmpi --allow-run-as-root --oversubscribe --bind-to none)
    local seat=("$RANKSEAT" exec sh -c 'echo "$RANKSEAT_RANK $(eval "$MY_CPUS")"')
    LOCAL_RANK=1 RANK=1 WORLD_SIZE=2 LOCAL_WORLD_SIZE=2 TORCHELASTIC_RUN_ID=x GROUP_RANK=0 \
        run -0 --separate-stderr within_time "${mpirun[@]}" -n 2 "${seat[@]}"
    same "$(sorted)" "0 0; 1 1"
    make_torchrun
    cp torchrun own-agent
    for agent in torchrun own-agent; do
        run -0 --separate-stderr within_time "${mpirun[@]}" -n 1 "./$agent" "${seat[@]}"
        same "$(sorted)" "2 0; 3 1"
    done
}
