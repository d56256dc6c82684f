#!/usr/bin/env bats
# Binding, the shim and the report.
# shellcheck disable=SC2016 # the ranks expand their own variables

load ../helpers

@test "a rank that unbinds itself is put back and reported" {
    run -0 rankseat run -n 2 --strict --report=report.json "$PROBE" unbind@0
    same "$(field cpus)" "0 1"
    same "$(jq -r .format report.json)" rankseat-report
    same "$(ranks .verdict)" "corrected ok"
    same "$(ranks .actual.cpus)" "0 1"
}

@test "a stray thread is put back too" {
    run -0 rankseat run -n 2 --report "$PROBE" stray
    same "$(field helper)" "0 1"
    mentions "$output" "corrected (a thread was on CPUs 0-"
}

@test "without the shim a rank that leaves its seat is not moved back" {
    run -0 rankseat run -n 2 --no-shim --report=report.json "$PROBE" unbind@1
    [[ $(field cpus) == "0 0-"* ]]
    same "$(ranks .verdict)" "unchecked drift"
}

@test "a narrower choice within the seat stands" {
    run -0 rankseat run -n 1 --report=report.json taskset -c 1 "$PROBE"
    same "$(field cpus) $(ranks .verdict)" "1 ok"
}

@test "a rank may sit on its set's spare CPUs, but not on its neighbour's" {
    echo '1 : {host: 1; cpu: {0},{1}}' >spare.erf
    run -0 rankseat run --erf spare.erf taskset -c 1 "$PROBE"
    same "$(field cpus)" 1
    echo '2 : {host: 1; cpu: {0},{1}}' >full.erf
    run -0 rankseat run --erf full.erf taskset -c 1 "$PROBE"
    same "$(field cpus)" "0 1"
}

@test "GPU visibility is set before exec and restored at MPI_Init" {
    printf '1 : {host: 1; cpu: 0; gpu: {1,3}}\n1 : {host: 1; cpu: 1}\n' >gpus.erf
    local layout=(--topology "$TOPOLOGIES/gpus.xml" --erf gpus.erf)
    run -0 rankseat run "${layout[@]}" sh -c 'echo "$RANKSEAT_RANK [${CUDA_VISIBLE_DEVICES-unset}] [$RANKSEAT_GPUS]"'
    same "$(sorted)" "0 [1,3] [1,3]; 1 [] []"
    run -0 rankseat run "${layout[@]}" --report=report.json env CUDA_VISIBLE_DEVICES=3 "$PROBE"
    same "$(field gpus)" 3
    same "$(ranks .verdict)" "ok corrected"
}

@test "without a GPU request, run leaves visibility as it found it" {
    CUDA_VISIBLE_DEVICES=2 run -0 rankseat run -n 1 --topology 'core:2 pu:1' "$PROBE"
    same "$(field gpus)" 2
}

@test "a CPU mask that the kernel refuses is reported, never claimed" {
    run -0 within_time "$PROGRAMS/refuse" cpus "$RANKSEAT" run -n 2 --report=report.json "$PROBE"
    mentions "$output" "the kernel refused the CPU mask: Operation not permitted"
    same "$(ranks .verdict)" "drift drift"
    same "$(ranks .actual.cpus)" "0-1 0-1"
}

@test "a memory policy that the kernel refuses is reported, never claimed" {
    run -0 within_time "$PROGRAMS/refuse" memory "$RANKSEAT" run -n 1 --mem-bind=local --report=report.json true
    mentions "$output" "the kernel refused the memory policy"
    same "$(ranks '.verdict, .actual.memory.policy')" "drift default"
}

@test "--strict keeps a rank that cannot be bound from running" {
    run -125 within_time "$PROGRAMS/refuse" cpus "$RANKSEAT" run -n 2 --strict touch ran
    mentions "$output" "is not where the plan says"
    [ ! -e ran ]
}

@test "--strict ends a job whose rank cannot be put back" {
    run -125 rankseat run -n 2 --strict taskset -c 0,1 "$PROGRAMS/refuse" cpus "$PROBE" wait
    mentions "$output" "is not where the plan says"
}

@test "masks are sized for a kernel with more than 1,024 CPUs" {
    HWLOC_SYNTHETIC='pack:2 core:1024 pu:1' LD_PRELOAD=$PROGRAMS/large_kernel.so \
        run -0 rankseat run -n 2 --strict --report=report.json true
    same "$(ranks .actual.cpus)" "0-1023 1024-2047"
}

@test "the report comes while the job still runs" {
    start -n 2 --report "$PROBE" wait
    eventually has_lines 4 err
    same "$(grep -c ' ok$' err)" 2
}

@test "an old report outlives a launch that is refused" {
    echo old >report.json
    run -127 rankseat run --report=report.json no-such-program
    same "$(cat report.json)" old
    run -125 rankseat run --report=missing/report.json touch ran
    [ ! -e ran ]
}

@test "a report into the job's own log adds to it" {
    echo precious >log
    rankseat run -n 1 --report=/dev/stderr echo result >>log 2>&1
    same "$(head -n 2 log | xargs) $(tail -n +3 log | jq -r .format)" "precious result rankseat-report"
}

@test "a rank learns its seat from variables" {
    echo 'rank: 1,0 : {host: 1; cpu: {0},{1}}' >job.erf
    run -0 rankseat run --erf job.erf sh -c 'echo $RANKSEAT_RANK $RANKSEAT_SIZE $RANKSEAT_LOCAL_RANK \
        $RANKSEAT_LOCAL_SIZE $RANKSEAT_CPUS $RANKSEAT_SET_CPUS $RANKSEAT_NUMA_NODES $OMPI_COMM_WORLD_LOCAL_RANK'
    same "$(sorted)" "0 2 0 2 1 0-1 0 0; 1 2 1 2 0 0-1 0 1"
}

@test "an inherited affinity narrows the node" {
    echo '1 : {host: 1; cpu: {0}}' >job.erf
    run -0 within_time taskset -c 1 "$RANKSEAT" run --erf job.erf sh -c "$MY_CPUS"
    same "$output" 1
}

@test "a launch inside a rank divides that rank's seat" {
    run -0 rankseat run -n 1 "$RANKSEAT" run -n 2 "$PROBE"
    same "$(field size) $(field cpus)" "2 2 0 1"
    run -0 rankseat run -n 1 --omp "$RANKSEAT" run -n 2 --omp printenv OMP_PLACES
    same "$(sorted)" "{0}; {1}"
    run -0 rankseat srun -n 2 "$RANKSEAT" srun -n 1 sh -c "$MY_CPUS"
    same "$(sorted)" "0; 1"
}

@test "reserved cores are left to the launcher" {
    printf 'CoreSpecCount=1\nConstrainCores=no\n' >site.conf
    start --config site.conf --topology 'core:2 pu:1' --report "$PROBE" wait
    eventually has_lines 1 out
    eventually grep -q 'reserved CPUs 1 are kept free by affinity alone' err
    mentions "$(cat out)" "size=1 app=0 sum=0 socket=1 cpus=0 "
    same "$(grep -h Cpus_allowed_list "/proc/${launcher:?}"/task/*/status | sort -u | cut -f2)" 1
}

@test "the shim needs libc alone, and exports only its hooks" {
    local shim=$BUILD/.libs/librankseat-shim.so
    same "$(objdump -p "$shim" | awk '$1 == "NEEDED" && $2 !~ /^ld-linux/ {print $2}' | sort | xargs)" libc.so.6
    same "$(nm -D --defined-only "$shim" | cut -d' ' -f3 | LC_ALL=C sort | xargs)" "$(echo {,P}MPI_{Abort,Comm_spawn,Comm_spawn_multiple,Finalize,Init,Init_thread,Session_finalize,Session_init}) __asan_default_options ucs_config_parse_config_files"
}

@test "the shim is inert without a seat" {
    LD_PRELOAD=$BUILD/.libs/librankseat-shim.so run -0 within_time "$PROBE"
    same "$(field size) $(field cpus)" "1 0-1"
}
