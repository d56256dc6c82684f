#!/usr/bin/env bats
# Dry runs: what is printed, and the limits.

load ../helpers

@test "a plan in JSON has the documented shape" {
    echo '1 : {host: 2; cpu: {0-1},{3}; gpu: {0,1}; mem: {0-9}}' >job.erf
    rankseat plan --format json --hosts n1,n2 --topology "$TOPOLOGIES/gpus.xml" --erf job.erf >plan.json
    same "$(jq -c '[.format, .version, .hosts]' plan.json)" '["rankseat-plan",1,["n2"]]'
    same "$(jq -c '.ranks[]' plan.json)" "$(jq -c . <<<'{"rank": 0, "host": "n2", "local_rank": 0, "app": 0,
        "resource_set": 0, "cpus": "0-1", "set_cpus": "0-1,3", "gpus": [0, 1], "memory": {"policy": "bind", "nodes": "0"},
        "env": {"CUDA_VISIBLE_DEVICES": "0,1", "CUDA_DEVICE_ORDER": "PCI_BUS_ID"}, "l3": "", "network_device": null}')"
}

@test "a plan is a table by default, with the CPUs charged beside those usable" {
    echo CoreSpecCount=2 >site.conf
    run -0 rankseat plan -n 1 -S 1 --config site.conf --hosts n1 --topology 'core:16 pu:1'
    same "$output" "RANK  HOST  APP  SET  CPUS  GPUS  MEMORY
0     n1    0    0    0-14  -     default
CPUs: 15 usable by the step, 14 charged to the job, 1 reserved for the system"
}

@test "topo shows cores, memory, GPUs and what is reserved" {
    run -0 rankseat topo -S 1 --hosts n1 --topology "$TOPOLOGIES/gpus.xml"
    same "${lines[0]}; ${lines[1]}" "n1: 2 sockets, 7 cores, 7 CPUs, 2 NUMA nodes, 4 GPUs; reserved CPUs: 7"
    mentions "$output" "0000:41:00.0"
    same "$(rankseat topo --format json --topology "$TOPOLOGIES/memory-kinds.xml" | jq -r '.numa_nodes[].kind' | xargs)" \
        "main main high-bandwidth high-bandwidth GPU expansion"
}

@test "topo opens with a summary that fits a screen" {
    same "$(rankseat topo --topology "$TOPOLOGIES/network.xml" | sed -n 4,6p | xargs)" \
        "NUMA SOCKET CORES CPUS L3 GPUS NETWORK 0 0 0-1 0-1 0-1 0-1 mlx5_0,mlx5_1 1 0 2-3 2-3 2-3 2 mlx5_2"
    rankseat topo --hosts n1 --topology 'pack:50 [numa] core:32 pu:2(indexes=pack:core:pu)' | sed '/^CORE/,$d' >summary
    (($(wc -l <summary) <= 24 && $(wc -L <summary) <= 80))
}

@test "plans and topo name L3 caches and network cards" {
    local node=(--hosts n1 --topology "$TOPOLOGIES/network.xml")
    same "$(rankseat topo "${node[@]}" --format json | jq -c '[.cores[3].l3, .gpus[2].numa_node, .network_devices[2]]')" \
        '[3,1,{"name":"mlx5_2","kind":"InfiniBand","bus_id":"0000:30:00.0","cpus":"2-3"}]'
    same "$(rankseat plan "${node[@]}" -n 4 --format json | jq -c '.ranks[1] | [.l3, .network_device]')" '["2-3","mlx5_2"]'
    same "$(rankseat plan "${node[@]}" -n 4 | sed -n '1p;3p' | xargs)" \
        "RANK HOST APP SET CPUS GPUS MEMORY L3 NETWORK 1 n1 0 1 2-3 - default 2-3 mlx5_2"
    same "$(rankseat plan --topology 'core:2 pu:1' --format json | jq -c '.ranks[0] | [.l3, .network_device]')" '["",null]'
}

@test "a GPU whose model was typed in Latin-1 is still in the JSON" {
    printf 'GPU0=vendor=nvidia model=caf\xe9\n' >site.conf
    local node=(--config site.conf --topology 'core:2 pu:1' --format json)
    same "$(rankseat topo "${node[@]}" | jq -r '.gpus[].model')" 'caf?'
    same "$(rankseat plan "${node[@]}" --gpu $'gmodel=caf\xe9' | jq -r '.gpu_request[-1].value')" 'caf?'
}

@test "an ERF that was written for more ranks than slots is read back" {
    local node=(--hosts n1:2 --topology 'core:4 pu:1')
    rankseat jsrun --dry-run "${node[@]}" -n 1 -c 4 -a 4 --format erf >job.erf
    rankseat plan "${node[@]}" --erf job.erf --format json >plan.json
    same "$(ranks .cpus plan.json)" "0 1 2 3"
}

@test "the GPUs of real machines are found once each" {
    local machines=$SOURCE/../shared/data/topologies machine
    needs_shared
    for machine in summit-power9-6v100:6 rzansel-power9-gpu-numa:4 tioga-mi250x:8 knl-snc4-flat:0 tuolumne-mi300a-spx:4 \
        tuolumne-mi300a-cpx:24 xe8640-spr-4h100:4 turin-nps4-4h200:4 juwels-booster-4a100:4; do
        same "${machine%:*}:$(rankseat topo --format json --topology "$machines/${machine%:*}.xml" | jq '.gpus | length')" "$machine"
    done
}

@test "the example for a GPU node fits the node that it describes" {
    sed 's/gpu: {[0-9]}/gpu: */' "$SOURCE/examples/mpi/gpu-node.erf" >job.erf
    rankseat plan --format json --hosts n1,n2 --topology 'pack:2 core:16 pu:2' --erf job.erf >plan.json
    same "$(ranks .app plan.json)" "0 1 1 1 1 1 1 1 1"
}

@test "a launch fills its allocation's slots, and one inside a rank stays within that rank's seat" {
    printf '%s\n' "$(hostname)" "$(hostname)" >nodes
    export PBS_NODEFILE=nodes
    # shellcheck disable=SC2016 # the rank's shell expands it
    run -0 rankseat run "$RANKSEAT" run sh -c 'echo "$RANKSEAT_SIZE $(eval "$MY_CPUS")"'
    same "$(sorted)" "1 0; 1 1"
    hostname >nodes
    run -125 rankseat run -n 2 touch ran
    mentions "$output" "which has 1 slot"
    [ ! -e ran ]
}

@test "a message about a file starts with its place" {
    echo '1 : {host: 1; cpu: {9}}' >job.erf
    run -125 rankseat run --erf job.erf touch ran
    [[ $output == "job.erf:1:21: CPU 9 does not exist"* ]]
    [ ! -e ran ]
    iconv -t UTF-16 job.erf >wide.erf
    run -125 rankseat plan --erf wide.erf
    mentions "$output" UTF-16
}

@test "a no-break space in a program's name is named, and its arguments stay as they are" {
    run -127 rankseat run -n 1 $'echo\xC2\xA0hello'
    mentions "$output" "a no-break space"
    run -0 rankseat run -n 1 echo $'\xE2\x80\x9Ca\xC2\xA0b\xE2\x80\x9D'
    same "$output" $'\xE2\x80\x9Ca\xC2\xA0b\xE2\x80\x9D'
}

@test "input past a limit is refused in little memory" {
    echo 'rank: 0-4000000000 : {host: 1; cpu: *}' >ranks.erf
    echo '1 : {host: n[1-16000000]; cpu: *}' >hosts.erf
    truncate -s 257M large.erf
    ulimit -v 200000
    run -125 rankseat plan --erf ranks.erf
    mentions "$output" "16777216 ranks"
    run -125 rankseat plan --erf hosts.erf --hosts n1
    mentions "$output" "n2 is not among the job's hosts"
    run -125 rankseat plan --erf large.erf
    mentions "$output" "limit of 256 MiB"

    local line
    for line in 'run -O -n 16000000' 'mpirun --oversubscribe -n 16000000' 'jsrun -n 1 -a 16000000'; do
        # shellcheck disable=SC2086
        run -125 rankseat $line true
        mentions "$output" "limit of 65535"
    done
    run -125 rankseat plan --hosts 'a[1-1000000],b[1-1000000]'
    mentions "$output" '"b[1-1000000]" goes past the limit of 1048576 hosts'
    run -125 rankseat plan --topology 'pack:16 core:2048 pu:2'
    mentions "$output" "limit of 8192 CPUs"
    yes -- '-n 1 true' | head -n 10001 >apps
    run -125 rankseat mpirun --app apps
    mentions "$output" "apps:10001:1: this line is past the limit of 10000 programs"
}

@test "millions of ranks are planned, sixteen at full size" {
    hosts=$(sized 16384 131072)
    (ulimit -v 1000000 && PATIENCE=$((5 * PATIENCE)) rankseat plan --hosts "n[1-$hosts]" --topology 'core:128 pu:1' --format json) | tail -n 2 >end
    mentions "$(cat end)" "{\"rank\": $((hosts * 128 - 1)), \"host\": \"n$hosts\", \"local_rank\": 127,"
}

@test "four million ranks share one host in little memory" {
    (ulimit -v 400000 && PATIENCE=$((5 * PATIENCE)) rankseat plan --hosts n1 --topology 'core:128 pu:1' -O -n 4000000) | tail -n 1 >end
    same "$(xargs <end)" "3999999 n1 0 3999999 127 - default"
}

@test "a table's columns are as wide as their widest cells" {
    printf '%s\n' 'rank: 0 : {host: 1; cpu: {0,2,4}; gpu: {0,1,3}}' 'rank: 1 : {host: 2; cpu: 1; mem: 0-9}' >job.erf
    run -0 rankseat plan --hosts a,a-host-with-a-rather-long-name --topology "$TOPOLOGIES/gpus.xml" --erf job.erf
    same "$output" "RANK  HOST                            APP  SET  CPUS   GPUS   MEMORY
0     a                               0    0    0,2,4  0-1,3  default
1     a-host-with-a-rather-long-name  0    1    1      none   bind:0"
}

@test "each dialect's page lists the options that its table has" {
    for dialect in run srun jsrun; do
        diff <("$PROGRAMS/option_table" $dialect) <(sed -n '/^| Option |/,/^$/{/./p}' "$SOURCE/docs/$dialect.md")
    done
    diff <("$PROGRAMS/option_table" exec) <(sed -n '/^| Option |/,/^$/{/./p}' "$SOURCE/docs/other-launchers.md")
}

@test "--help names every option of a dialect" {
    for dialect in run srun jsrun; do
        rankseat $dialect --help >help
        # shellcheck disable=SC2016 # the pattern holds backquotes
        "$PROGRAMS/option_table" $dialect | grep -oP '(^\||`,) `(-., )?\K--[\w-]+' >options
        has_lines 30 options
        same "$(grep -owFf options help | sort -u)" "$(sort options)"
    done
}

@test "help for a command is its --help, with examples first and each option under a heading" {
    for command in run plan srun jsrun mpirun exec; do
        run -0 rankseat help $command
        same "$output" "$(rankseat $command --help)"
        same "$(grep ':$' <<<"$output" | grep -v '^ ' | head -n 2 | xargs)" "Examples: Common options:"
        same "$(grep -A1 '^$' <<<"$output" | grep -c '^ ')" 0
    done
    run -125 rankseat help rnu
    mentions "$output" "did you mean run?"
}
