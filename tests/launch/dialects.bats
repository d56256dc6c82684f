#!/usr/bin/env bats
# What scripts written for srun and jsrun expect of a launch.
# shellcheck disable=SC2016 # the ranks expand their own variables

load ../helpers

@test "run passes variables and changes folder" {
    mkdir there
    KEPT=1 run -0 rankseat run -n 1 -x KEPT -x 'NEW=a b;$c' --chdir there sh -c 'echo "$KEPT $NEW $(pwd)"'
    same "$output" "1 a b;\$c $PWD/there"
}

@test "--omp matches the seat, and leaves the user's own values" {
    local show='echo $OMP_NUM_THREADS $OMP_PLACES $OMP_PROC_BIND'
    run -0 rankseat run -n 1 --omp sh -c "$show"
    same "$output" "2 {0},{1} spread"
    OMP_NUM_THREADS=7 run -0 rankseat run -n 1 --quiet --omp -x OMP_PROC_BIND=false sh -c "$show"
    same "$output" "7 {0},{1} false"
}

@test "srun tells each task Slurm's variables" {
    SLURM_JOB_ID=9 run -0 rankseat srun -n 2 -c 1 --cpu-bind=map_cpu:1,0 sh -c 'echo $SLURM_PROCID $SLURM_LOCALID \
        $SLURM_NODEID $SLURM_NTASKS $SLURM_NNODES $SLURM_CPUS_PER_TASK $SLURM_GTIDS $SLURM_JOB_ID $SLURM_CPU_BIND $((SLURM_TASK_PID - $$))'
    same "$(sorted)" "0 0 0 2 1 1 0,1 9 quiet,mask_cpu:0x2,0x1 0; 1 1 0 2 1 1 0,1 9 quiet,mask_cpu:0x2,0x1 0"
}

@test "srun --export chooses the environment" {
    export A=1 B=2
    local show='echo "${A--} ${B--} ${C--} $SLURM_PROCID"'
    run -0 rankseat srun --export=NONE sh -c "$show"
    same "$output" "- - - 0"
    run -0 rankseat srun --export="A,C='x,y'" sh -c "$show"
    same "$output" "1 - x,y 0"
    run -0 rankseat srun --export=ALL,B=3 sh -c "$show"
    same "$output" "1 3 - 0"
}

@test "srun writes output to the files that its patterns name" {
    local speak='echo out $SLURM_PROCID; echo err $SLURM_PROCID >&2'
    echo stale >out.01
    run -0 rankseat srun -n 2 -o 'out.%2t' -e err -l sh -c "$speak"
    same "$output$(cat out.00 out.01 | xargs) $(sort err | xargs)" "0: out 0 1: out 1 0: err 0 1: err 1"
    run -0 rankseat srun -o err --open-mode=append sh -c "$speak"
    same "$(wc -l <err)" 4
    run -0 rankseat srun -n 2 -o 1 -e none sh -c "$speak"
    same "$output" "out 1"
}

@test "an output file that cannot be opened costs no other its contents" {
    echo precious >out
    run -125 rankseat srun -o out -e missing/err touch ran
    same "$(cat out)" precious
    [ ! -e ran ]
}

@test "srun gives its input to one rank, or a file to all" {
    echo text >input
    run -0 rankseat srun -n 2 -l -i 1 cat <input
    same "$output" "1: text"
    run -0 rankseat srun -n 2 -l -i input cat
    same "$(sorted)" "0: text; 1: text"
    run -0 rankseat srun -n 2 -i none cat <input
    same "$output" ""
}

@test "srun outlasts a failed task unless -K is given" {
    run -3 rankseat srun -n 2 sh -c '[ $SLURM_PROCID = 0 ] || exit 3; sleep 0.5; touch finished'
    [ -e finished ]
    run -3 rankseat srun -n 2 -K sh -c '[ $SLURM_PROCID = 0 ] || exit 3; sleep 100'
    run -137 rankseat srun -n 2 "$PROBE" crash@0
}

@test "srun -t is a time limit" {
    run -124 rankseat srun -t 0:01 sleep 100
}

@test "srun --multi-prog fills in each task's number and offset" {
    printf '2,0 echo a %%t:%%o\n1 echo "b c"\n' >apps
    run -0 rankseat srun -O -l --multi-prog apps last
    same "$(sorted)" "0: a 0:1 last; 1: b c last; 2: a 2:0 last"
    run -0 rankseat srun -O --dry-run --format erf --multi-prog apps
    mentions "$output" "an ERF cannot fill in the %t"
}

@test "srun --mpi=none starts no PMIx server" {
    run -0 rankseat srun --mpi=none sh -c 'echo ${PMIX_RANK-none}'
    same "$output" none
}

@test "jsrun tells each task its variables" {
    GONE=1 run -0 rankseat jsrun --topology 'core:1 pu:2' -n 1 -E NEW=2 -D GONE sh -c 'echo $JSM_NAMESPACE_RANK \
        $JSM_NAMESPACE_SIZE $JSM_NAMESPACE_LOCAL_RANK $JSM_NAMESPACE_LOCAL_SIZE $OMP_PLACES $OMP_NUM_THREADS $OMP_PROC_BIND $NEW ${GONE--}'
    same "$output" "0 1 0 1 {0:2} 2 true 2 -"
}

@test "jsrun has three modes of output" {
    local layout=(--topology 'core:2 pu:1' -n 2)
    run -0 rankseat jsrun "${layout[@]}" -e prepended echo hi
    same "$(sorted)" "0: hi; 1: hi"
    run -0 rankseat jsrun "${layout[@]}" -o all echo hi
    same "$(xargs <all)" "hi hi"
    run -0 rankseat jsrun "${layout[@]}" -e individual -o each printenv JSM_NAMESPACE_RANK
    same "$(cat each.0 each.1 | xargs)" "0 1"
}

@test "a launch repeats from the ERF that it wrote" {
    run -0 rankseat srun -n 2 -l --cpu-bind=map_cpu:1,0 --erf_output job.erf sh -c "$MY_CPUS"
    same "$(sorted)" "0: 1; 1: 0"
    run -0 rankseat jsrun --erf_input job.erf -e prepended
    same "$(sorted)" "0: 1; 1: 0"
}

@test "srun --pty shows rank 0 alone, which writes to a terminal" {
    run -0 rankseat srun -O -n 2 --pty sh -c 'test -t 1; echo "rank $SLURM_PROCID: $?"'
    same "$output" "rank 0: 0"
    run -125 rankseat srun --pty -o out true
}

@test "inside a job srun learns Slurm's sockets, unless a dry run names its topology" {
    local node='pack:1 l3:2 core:2 pu:1'
    echo "Topology=$node" >site.conf
    printf '\357\273\277SlurmdParameters=\342\200\234l3cache_as_socket\342\200\235\302\240\r' >slurm.conf
    export SLURM_JOB_NODELIST=n1 SLURM_CONF=$PWD/slurm.conf
    run -0 rankseat srun --dry-run --format json --config site.conf -n 2 -c 1 --cpu-bind=cores
    same "$(jq -r '.ranks[1].cpus' <<<"$output")" 2
    run -0 rankseat srun --dry-run --format json --topology "$node" -n 2 -c 1 --cpu-bind=cores
    same "$(jq -r '.ranks[1].cpus' <<<"$output")" 1
}
