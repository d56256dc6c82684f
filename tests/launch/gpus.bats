#!/usr/bin/env bats
# Launches with GPUs: on topology files, on stand-ins for NVML and MPS, and on a real one.
# shellcheck disable=SC2016 # the ranks expand their own variables

load ../helpers
load sharing

use_stand_ins() {
    mkdir lib
    ln -s "$PROGRAMS/nvml.so" lib/libnvidia-ml.so.1
    export LD_LIBRARY_PATH=$PWD/lib PATH=$SOURCE/tests/programs:$PATH
}

describe_four_gpus() {
    printf 'Topology=core:2 pu:1\nGPU0-1=vendor=nvidia cpus=1\nGPU2-3=vendor=nvidia cpus=0\n' >site.conf
}

@test "a rank's variables are right in a library constructor, before main" {
    LD_PRELOAD=$PROGRAMS/early.so run -0 rankseat run --topology "$TOPOLOGIES/gpus.xml" -n 2 --cpu-bind=map_cpu:0,1 --gpus-per-task=1 true
    same "$(sorted)" "0 2 PCI_BUS_ID; 1 3 PCI_BUS_ID"
}

@test "MPI ranks sit beside their GPUs, within an inherited list" {
    describe_four_gpus
    CUDA_VISIBLE_DEVICES=1,3 run -0 rankseat run --config site.conf --gpus-per-task=1 --strict "$PROBE"
    same "$(field gpus) $(field cpus)" "1 3 1 0"
}

@test "NVML gives the GPUs their models, sizes, links and UUIDs, in bus order" {
    use_stand_ins
    same "$(rankseat topo --format json | jq -r '.gpus[] | select(.vendor == "NVIDIA") | [.bus_id, .model, .mib, .link_group > 0] | join(",")' | xargs -d '\n')" \
        "0000:41:00.0,Tesla T4,16384,false 0000:81:00.0,NVIDIA H100,81920,true 0000:82:00.0,NVIDIA H100,81920,true"
    run -0 rankseat run -n 2 --label --gpu num=2:glink=yes printenv CUDA_VISIBLE_DEVICES
    same "$(sorted)" "0: 1; 1: 2"
    CUDA_VISIBLE_DEVICES=GPU-cc,0 run -0 rankseat run -n 1 --gpu gmodel=T4 printenv CUDA_VISIBLE_DEVICES
    same "$output" 0
}

@test "a wrapper that picks a GPU by local rank is not undone" {
    use_stand_ins
    run -0 rankseat srun -n 2 --gpus-per-node=3 --strict sh -c 'CUDA_VISIBLE_DEVICES=$SLURM_LOCALID exec "$0"' "$PROBE"
    same "$(field gpus)" "0 1"
    CUDA_VISIBLE_DEVICES=1,2 run -0 rankseat srun -n 2 --gpus-per-node=2 sh -c 'CUDA_VISIBLE_DEVICES=$SLURM_LOCALID exec "$0"' "$PROBE"
    same "$(field gpus)" "2 1"
    run -0 rankseat srun -n 1 --gpus-per-node=3 env CUDA_VISIBLE_DEVICES=GPU-cccc "$PROBE"
    same "$(field gpus)" GPU-cccc
}

@test "under MPS a GPU is named by UUID, which holds whether or not the daemon is reached" {
    use_stand_ins
    run -0 rankseat run -n 2 --gpu num=2:gmodel=H100:mps=yes "$PROBE"
    same "$(field gpus)" "GPU-bbbb GPU-cccc"
}

@test "MIG instances are GPUs, named by UUID, and a chosen one is kept" {
    use_stand_ins
    export NVML_MIG=1
    same "$(rankseat topo --format json | jq -r '.gpus[] | select(.vendor == "NVIDIA") | [.device, .bus_id[5:7], .mib] | join(",")' | xargs)" \
        "GPU-aaaa,41,16384 MIG-1111,81,40960 MIG-2222,81,10240 GPU-cccc,82,81920"
    CUDA_VISIBLE_DEVICES=MIG-2222 run -0 rankseat run -n 1 --gpu gmem=8G "$PROBE"
    same "$(field gpus)" MIG-2222
}

@test "--nic-bind names each rank's card, never over the user's value, and the library agrees" {
    local job=(run -n 2 --label --topology "$TOPOLOGIES/network.xml" --cpu-bind='map_cpu:0,1' --gpus-per-task=1)
    run -0 rankseat "${job[@]}" --nic-bind closest sh -c 'echo $UCX_NET_DEVICES $FI_VERBS_DEVICE_NAME $("$0" network)' "$PROGRAMS/locality"
    same "$(sorted)" "0: mlx5_1:1 mlx5_1 mlx5_1; 1: mlx5_0:1 mlx5_0 mlx5_0"
    UCX_NET_DEVICES=mine run -0 rankseat "${job[@]}" --nic-bind closest printenv UCX_NET_DEVICES
    same "$(sorted)" "0: mine; 1: mine"
    run -1 rankseat "${job[@]}" printenv UCX_NET_DEVICES
}

@test "in a launch that has not looked for cards, the library finds the one that the plan names" {
    same "$(rankseat run -n 2 --label "$PROGRAMS/locality" network | sort)" \
        "$(rankseat plan -n 2 --format json | jq -r '.ranks[] | "\(.rank): \(.network_device // "NULL")"')"
}

@test "a job that asks for no GPU does not look for them" {
    use_stand_ins
    rankseat run true
    run -0 rankseat jsrun -n 1 sh -c 'echo "[${CUDA_VISIBLE_DEVICES-unset}] [${ROCR_VISIBLE_DEVICES-unset}]"'
    same "$output" "[] []"
    [ ! -e nvml.log ]
    rankseat run -n 1 --gpus=1 true
    [ -e nvml.log ]
}

@test "exclusive_process is set for the job and restored, even after SIGKILL" {
    use_stand_ins
    run -0 rankseat run -n 1 --gpu gmodel=T4:mode=exclusive_process cat mode.2
    same "$output $(cat mode.*)" "3 0"
    start -n 1 --gpu gmodel=T4:mode=exclusive_process sh -c 'cat mode.2; sleep 100'
    eventually grep -qx 3 out
    signal_launcher KILL
    eventually grep -qx 0 mode.2
}

@test "of launches that overlap on a GPU, the last to end restores its mode" {
    use_stand_ins
    hold a run -n 1 --gpu gmodel=T4:mode=exclusive_process
    hold b run -n 1 --gpu num=3:mode=exclusive_process
    release a
    same "$(cat mode.* | xargs)" "3 3 3"
    release b
    same "$(cat mode.* | xargs)" "0 0 0"
}

@test "NVML starts once to find the GPUs, once to switch them all, and once to switch them back" {
    use_stand_ins
    rankseat run -n 1 --gpu num=3:mode=exclusive_process true
    same "$(wc -l <nvml.log)" 3
}

@test "a compute mode that may not be changed is mentioned" {
    use_stand_ins
    NVML_DENIES=1 run -0 rankseat run -n 1 --gpu mode=exclusive_process true
    mentions "$output" 'mode=exclusive_process was not set for GPU 0: NVML says "Insufficient Permissions"'
}

@test "an MPS daemon runs from before the ranks until after them" {
    use_stand_ins
    describe_four_gpus
    CUDA_VISIBLE_DEVICES=1,3 run -3 rankseat run --config site.conf -n 2 --gpu num=2:mps=yes sh -c '
        ls "$CUDA_MPS_PIPE_DIRECTORY"/*.pid && echo "rank $CUDA_VISIBLE_DEVICES" >>mps.log
        [ $RANKSEAT_RANK = 1 ] || exit 0; until [ $(wc -l <mps.log) = 3 ]; do sleep 0.05; done; exit 3'
    same "$(sed -n '1p;$p' mps.log | xargs); $(grep rank mps.log | sort | xargs)" "start 1,3 quit; rank 0 rank 1"
    eventually all_gone daemons
}

@test "each GPU's MPS daemon is stopped when the launcher is killed" {
    use_stand_ins
    start -n 2 --gpu num=2:mps=per_gpu:gmodel=H100 sh -c 'echo "$CUDA_MPS_PIPE_DIRECTORY"; sleep 100'
    eventually has_lines 2 out
    same "$(sort -u out | wc -l)" 2
    signal_launcher KILL
    eventually has_lines 4 mps.log
    same "$(xargs <mps.log)" "start GPU-bbbb start GPU-cccc quit quit"
    eventually all_gone daemons
}

@test "equal requests share an MPS daemon, which lasts until the last of them has ended" {
    use_stand_ins
    for name in a b; do
        BEFORE='ls "$CUDA_MPS_PIPE_DIRECTORY"/*.pid >>pipes; ' hold $name run -n 1 --gpu gmodel=T4:mps=yes,shared
    done
    same "$(uniq -c pipes | awk '{print $1}')" 2
    rankseat run -n 1 --gpu gmodel=H100:mps=yes,shared true
    release a
    same "$(xargs <mps.log)" "start GPU-aaaa start GPU-bbbb quit"
    send KILL b
    eventually has_lines 4 mps.log
    eventually all_gone daemons
}

@test "without its MPS daemon no rank starts" {
    use_stand_ins
    MPS_FAILS=1 run -125 rankseat run -n 1 --gpu mps=yes,shared touch ran
    MPS_FAILS=1 run -125 rankseat run -n 1 --gpu mps=yes touch ran
    mentions "$output" "the MPS daemon did not start"
    [ ! -e ran ]
}

@test "on a real GPU, CUDA opens the device that was planned" {
    "$PROGRAMS/cuda_device" >/dev/null || skip "needs an NVIDIA GPU"
    local count
    count=$(rankseat topo --format json | jq '[.gpus[] | select(.vendor == "NVIDIA")] | length')
    rankseat run -O -n "$count" --gpu num=1/task:gvendor=nvidia --label --report=report.json "$PROGRAMS/cuda_device" >opened
    has_lines 1 opened
    rankseat topo --format json >node.json
    same "$(sort -n opened | tr A-F a-f)" "$(jq -r --slurpfile node node.json '.ranks[] | "\(.rank): \($node[0].gpus[.gpus[0]].bus_id)"' report.json)"
}

@test "a rank that sees several GPUs gets the card near its CPUs" {
    needs_shared
    run -0 rankseat srun --dry-run --format json --topology "$SOURCE/../shared/data/topologies/tioga-mi250x.xml" -n 4 -c 32 --gpus-per-node=8
    same "$(jq -r '.ranks[].network_device' <<<"$output" | xargs)" "hsi2 hsi1 hsi3 hsi0"
}

@test "every LSF string found in public scripts is understood, or refused for a documented reason" {
    local strings=$SOURCE/../shared/data/gpu-strings.tsv option string level
    needs_shared
    has_lines 2 "$strings"
    while IFS=$'\t' read -r option string _; do
        [[ $string =~ ngpus_(excl|shared) ]] && level=N || level=extend
        printf '%s\n' "LSB_GPU_NEW_SYNTAX=$level" "GPU0-23=vendor=nvidia memory=80G link=1" \
            "GPU0-1=model='Tesla V100-SXM2-32GB'" "GPU2-3=model='NVIDIA A40'" "GPU4-5=model='Tesla K80' memory=12G" \
            "GPU6-23=model='NVIDIA A100-SXM4-80GB'" "[node six]" "GPU0-5=vendor=nvidia" >site.conf
        set -- -n 1
        [[ $string != *'*{'* ]] || set --
        run rankseat plan "$@" --hosts 'n[1-5],six' --config site.conf --topology '[numa(memory=256GiB)] core:32 pu:1' "${option/-gpu/--gpu}" "$string"
        case $string in
        *mig=*) mentions "$output" "mig: not supported" ;;
        *'!gv100'*) mentions "$output" "gtile: expected" ;;
        *) same "$status $string" "0 $string" ;;
        esac
    done < <(tail -n +2 "$strings")
}
