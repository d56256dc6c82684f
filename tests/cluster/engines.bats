#!/usr/bin/env bats
# Plans carried out on three nodes, through each engine.
# shellcheck disable=SC2016,SC2030,SC2031,SC2154 # the ranks expand their own variables; each test has its own; bats sets stderr

load cluster

# "RANK HOST CPUS" as the kernel has them, before the program and in it.
WHERE=(sh -c 'echo "seat=$RANKSEAT_RANK:$(uname -n):$(eval "$MY_CPUS")"; exec "$0"')

seats() {
    grep -o '^seat=.*' <<<"$output" | cut -d= -f2 | sort -n | xargs
}

plane_layout() {
    run -0 rankseat run "${HOSTS[@]}" -n 7 -c 2 -m plane=2 --strict --report=report.json "${WHERE[@]}" "$PROBE"
    same "$(seats)" "0:n1:0-1 1:n1:2-3 2:n2:0-1 3:n2:2-3 4:n3:0-1 5:n3:2-3 6:n1:4-5"
    same "$(field sum) / $(field cpus)" "21 21 21 21 21 21 21 / $(ranks .cpus)"
    same "$(ranks .verdict) / $(ranks .actual.cpus)" "ok ok ok ok ok ok ok / $(ranks .cpus)"
    same "$(ranks '"\(.rank):\(.host):\(.cpus)"')" "$(seats)"
    same "$(ranks '.usage | .cpu_seconds > 0 and .peak_mib > 1')" "true true true true true true true"
}

scattered_erf() {
    printf '#!/bin/sh\necho "seat=$RANKSEAT_RANK:$(uname -n):$(eval "$MY_CPUS"):$1"; exec %s\n' "$PROBE" >app
    chmod +x app
    cat >job.erf <<ERF
app 0: ./app manager
app 1: ./app worker
rank: 3 : {host: 1; cpu: {6-7}} : app 0
rank: 4,0 : {host: 3; cpu: {1},{4:2}} : app 1
rank: 2,1 : {host: 2; cpu: {0},{2}} : app 1
ERF
    run -0 rankseat run "${HOSTS[@]}" --erf job.erf --strict
    same "$(seats)" "0:n3:4-5:worker 1:n2:2:worker 2:n2:0:worker 3:n1:6-7:manager 4:n3:1:worker"
    same "$(field sum) / $(field cpus)" "10 10 10 10 10 / 4-5 2 0 6-7 1"
}

tiled_grid() {
    run -0 rankseat run "${HOSTS[@]}" -N 2 -n 8 -c 2 -m block:block --rank-order grid:2x4 --strict "${WHERE[@]}" "$PROBE"
    same "$(seats) / $(field sum)" "0:n1:0-1 1:n1:2-3 2:n2:0-1 3:n2:2-3 4:n1:4-5 5:n1:6-7 6:n2:4-5 7:n2:6-7 / 28 28 28 28 28 28 28 28"
}

streams_and_variables() {
    head -c 1000000 /dev/urandom >input
    local script='case $RANKSEAT_RANK in
        0) md5sum ;;
        1) printf "%070000d\n" 0; cat ;;
        2) printf "%s" "$INHERITED/$PASSED/$RANKSEAT_SEAT_MAP_TEXT/$PWD"; echo oops >&2 ;;
        esac'
    INHERITED='a  b' run -0 --separate-stderr rankseat run "${HOSTS[@]}" -N 3 -n 3 --label -x 'PASSED=$c;d' sh -c "$script" <input
    same "$(sorted)" "0: $(md5sum <input); 1: $(printf %070000d 0); 2: a  b/\$c;d//$PWD"
    # PRRTE 3.0 complains of its own message when a reader falls behind.
    same "$(grep -v iof_hnp_receive <<<"$stderr")" "2: oops"
}

# The argument makes the plan too large for a variable.
locality_from_a_file() {
    run -0 rankseat run "${HOSTS[@]}" -n 6 -c 2 -m cyclic:block --verbose "$PROGRAMS/locality" "$(printf %100000s x)"
    mentions "$output" ".seat-map"
    same "$(field node)" "0:0/2 2:0/2 4:0/2 0:1/2 2:1/2 4:1/2"
    same "$(field numa) $(field last | cut -d' ' -f1)" "$(field node) n3,1,2-3,-,4"
    same "$(on_node n2 find /tmp /dev/shm -name "'*.seat-map'")" ""
}

# Each rank has a child too, and a PATH on which its agent would not find scancel.
start_waiting_job() {
    start "${HOSTS[@]}" -N 3 -n 3 -x PATH=/nonexistent /bin/sh -c '/bin/sleep 1000 & echo $! >>pids; echo $$ >>pids; echo $PPID >agent$RANKSEAT_RANK; exec "$0" wait' "$PROBE"
    eventually has_lines 3 out
    SECONDS=0
}

ends_promptly_with() {
    finish
    cat err
    same "$status" "$1"
    ((SECONDS < 40))
    eventually all_gone pids
}

crash() {
    start_waiting_job
    local rank
    rank=$(pgrep -P "$(cat agent1)" -x probe)
    ((rank > 1)) && kill -SEGV "$rank"
    ends_promptly_with 139
    mentions "$(cat err)" "rank 1 on n2 was killed by signal 11"
}

daemon_dies() {
    start_waiting_job
    local daemon
    daemon=$(($(ps -o ppid= -p "$(cat agent1)")))
    ((daemon > 1)) && kill -KILL "$daemon"
    ends_promptly_with 125
    mentions "$(cat err)" n2
}

ctrl_c() {
    start_waiting_job
    signal_launcher INT -
    ends_promptly_with 130
}

signals_and_grace() {
    local script='trap "echo usr1" USR1; trap "sleep 2; echo saved; exit" TERM; echo up; while :; do sleep 1000 & wait; done'
    start "${HOSTS[@]}" -N 3 -n 3 --grace 60 sh -c "$script"
    eventually has_lines 3 out
    signal_launcher USR1
    eventually has_lines 6 out
    signal_launcher TERM
    finish
    same "$status $(sort out | uniq -c | xargs)" "143 3 saved 3 up 3 usr1"
}

launcher_killed() {
    start "${HOSTS[@]}" -N 3 -n 3 sh -c 'sleep 1000 & echo $! >>pids; echo $$ >>pids; wait'
    eventually has_lines 6 pids
    signal_launcher KILL
    eventually all_gone pids
}

statuses() {
    run -42 rankseat run "${HOSTS[@]}" -N 3 -n 3 "$PROBE" abort@2
    mentions "$output" "rank 2 on n3 called MPI_Abort with code 42"
    run -127 rankseat run "${HOSTS[@]}" -N 2 -n 2 no-such-program
    run -124 rankseat run "${HOSTS[@]}" -N 2 -n 2 --time-limit 8 --grace 1 sh -c 'trap "" TERM; sleep 1000'
}

mismatch() {
    printf '[node n2]\nTopology=pack:2 core:4 pu:2\n' >>site.conf
    run -125 rankseat run "${HOSTS[@]}" -N 3 -n 3 sleep 1000
    mentions "$output" "n2 does not match the plan"
    mentions "$output" "CPUs 0-7, but the plan was made for 0-15"
}

@test "slurm: an all-reduce under a plane layout" {
    use_engine slurm
    plane_layout
}

@test "slurm: an ERF with scattered ranks and two apps" {
    use_engine slurm
    scattered_erf
}

@test "slurm: ranks in the tiles of a grid" {
    use_engine slurm
    tiled_grid
}

# The check puts the other layouts out, which saves their runs.
@test "slurm: tune runs its layouts on the allocation's nodes" {
    use_engine slurm
    run -0 --separate-stderr rankseat tune -N 2 -n 2 --ranks 2 --format json \
        --check 'echo {threads} $(sort) >>seen; [ {threads} = 8 ]' sh -c 'echo $(uname -n):$OMP_NUM_THREADS' </dev/null
    same "$(jq -r .verdict <<<"$output") / $(sort -u seen | paste -sd,)" "no_gain / 2 n1:2 n2:2,4 n1:4 n2:4,8 n1: n2:"
}

@test "slurm: input, labels and variables" {
    use_engine slurm
    streams_and_variables
}

@test "slurm: a large plan travels as a file, and librankseat answers from it" {
    use_engine slurm
    locality_from_a_file
}

@test "slurm: MPICH without PMIx is wired up through pmi2" {
    use_engine slurm
    cp "$PROBE-mpich" probe 2>/dev/null ||
        MPICH_CC=cc mpicc.mpich -DOMPI_COMM_TYPE_SOCKET=MPI_COMM_TYPE_SHARED -o probe "$SOURCE/tests/programs/probe.c" -lnuma -pthread
    # Over TCP, MPICH 4.0 now and then hangs in MPI_Finalize, under its own launcher too.
    export UCX_TLS=self,sysv
    run -0 rankseat srun --mpi=pmi2 -N 2 -n 3 -c 2 --strict --report=report.json ./probe
    same "$(field sum) / $(ranks .verdict)" "3 3 3 / ok ok ok"
    run -42 rankseat run -N 2 -n 2 ./probe abort
    [[ $output != *"a job of its own"* ]]
}

@test "slurm: a rank crashes" {
    use_engine slurm
    crash
}

@test "slurm: a node's daemon dies" {
    use_engine slurm
    daemon_dies
}

@test "slurm: Ctrl-C" {
    use_engine slurm
    ctrl_c
}

@test "slurm: signals arrive once, and ranks have their grace" {
    use_engine slurm
    signals_and_grace
}

@test "slurm: SIGKILL to the launcher leaves nothing" {
    use_engine slurm
    launcher_killed
}

@test "slurm: MPI_Abort, a missing program and the time limit" {
    use_engine slurm
    statuses
}

@test "slurm: a node that does not match its plan is named" {
    use_engine slurm
    mismatch
}

@test "prrte: an all-reduce under a plane layout" {
    use_engine prrte
    plane_layout
}

@test "prrte: an ERF with scattered ranks and two apps" {
    use_engine prrte
    scattered_erf
}

@test "prrte: ranks in the tiles of a grid" {
    use_engine prrte
    tiled_grid
}

@test "prrte: input, labels and variables" {
    use_engine prrte
    streams_and_variables
}

@test "prrte: a large plan travels as a file, and librankseat answers from it" {
    use_engine prrte
    locality_from_a_file
}

@test "prrte: a rank crashes" {
    use_engine prrte
    crash
}

@test "prrte: a node's daemon dies" {
    use_engine prrte
    daemon_dies
}

@test "prrte: Ctrl-C" {
    use_engine prrte
    ctrl_c
}

@test "prrte: signals arrive once, and ranks have their grace" {
    use_engine prrte
    signals_and_grace
}

@test "prrte: SIGKILL to the launcher leaves nothing" {
    use_engine prrte
    launcher_killed
}

@test "prrte: MPI_Abort, a missing program and the time limit" {
    use_engine prrte
    statuses
}

@test "prrte: a node that does not match its plan is named" {
    use_engine prrte
    mismatch
}

@test "hydra: an all-reduce of MPICH 5 with scattered ranks, a crash and Ctrl-C" {
    use_engine hydra
    cc -I"$MPICH5/include" -DOMPI_COMM_TYPE_SOCKET=MPI_COMM_TYPE_SHARED -o probe "$SOURCE/tests/programs/probe.c" \
        -L"$MPICH5/lib" -Wl,-rpath,"$MPICH5/lib" -lmpi -lnuma -pthread
    export PATH=$MPICH5/bin:$PATH PROBE=$PWD/probe UCX_TLS=self,sysv,tcp
    printf 'rank: %s : {host: %s; cpu: {%s}}\n' 0 3 4:2 1 1 6-7 2 3 1 3 2 2 >job.erf
    run -0 rankseat run "${HOSTS[@]}" --erf job.erf --strict --verbose "${WHERE[@]}" "$PROBE"
    mentions "$output" -rankmap
    same "$(seats)" "0:n3:4-5 1:n1:6-7 2:n3:1 3:n2:2"
    same "$(field sum) / $(field cpus) / $(field socket)" "6 6 6 6 / 4-5 6-7 1 2 / 2 1 2 1"
    crash
    rm out pids
    ctrl_c
}

@test "Open MPI 4's mpirun serves where there is no prterun" {
    use_engine open-mpi-4
    scattered_erf
    streams_and_variables
}

@test "slurm: a job that has parts of nodes keeps to them, through our own srun link" {
    allocate --nodes=3 --ntasks-per-node=1 --cpus-per-task=2
    local other=$SLURM_JOB_ID
    allocate --nodes=3 --ntasks-per-node=2 --cpus-per-task=2
    mkdir links && ln -s "$RANKSEAT" links/srun
    PATH=$PWD/links:$PATH run within_time srun -N 3 -n 6 -c 2 -m cyclic:block sh -c 'echo "seat=$SLURM_PROCID:$(uname -n):$(eval "$MY_CPUS")"'
    scancel "$other"
    same "$status $(seats)" "0 0:n1:2-3 1:n2:2-3 2:n3:2-3 3:n1:4-5 4:n2:4-5 5:n3:4-5"
}

@test "prrte: unlike nodes are planned as they are, and Open MPI 5 sees the true sockets" {
    use_engine prrte
    OMPI_CC=cc "$OPENMPI5/bin/mpicc" -o probe5 "$SOURCE/tests/programs/probe.c" -lnuma -pthread
    echo 4-7 >/run/cluster/n2/cpus
    XDG_CACHE_HOME=$PWD run rankseat run --hosts n1,n2 -n 4 --ntasks-per-node=2 ./probe5
    echo 0-7 >/run/cluster/n2/cpus
    same "$status / $(field cpus) / $(field socket)" "0 / 0-3 4-7 4-5 6-7 / 1 1 2 2"
}

@test "prrte works inside a Slurm job too" {
    allocate --nodes=3 --exclusive
    SLURM_JOBID=$SLURM_JOB_ID SLURM_NODELIST=$SLURM_JOB_NODELIST SLURM_TASKS_PER_NODE='8(x3)' \
        run -0 rankseat run --engine prrte -N 3 -n 3 -c 2 "${WHERE[@]}" "$PROBE"
    same "$(seats) / $(field sum)" "0:n1:0-1 1:n2:0-1 2:n3:0-1 / 3 3 3"
}

@test "the preload under the real srun replaces its binding, with one report a node" {
    allocate --nodes=3 --exclusive
    local preload=(env LD_PRELOAD="$BUILD/.libs/librankseat-shim.so")
    run -0 within_time "${preload[@]}" RANKSEAT_OPTIONS='--cpu-bind=map_cpu:7,2 --report' srun --mpi=pmix -N 2 -n 4 -m cyclic --cpu-bind=threads "$PROBE"
    same "$(field cpus) / $(field sum)" "7 7 2 2 / 6 6 6 6"
    same "$(grep -c 'the plan | what' <<<"$output")" 2

    printf 'rank: 1 : {host: 1; cpu: {5}}\nrank: 0 : {host: 2; cpu: {3}}\n' >job.erf
    run -125 within_time srun -N 2 -n 2 "$RANKSEAT" exec --erf job.erf true
    mentions "$output" "job.erf puts rank 0 on n2, but the launcher has started it on n1"
}

@test "exec under mpirun and Hydra on several nodes gives each node its own colors" {
    local shell=$SOURCE/tests/cluster/remote-shell layout=("$RANKSEAT" exec -c 2 "$PROGRAMS/locality")
    run -0 within_time mpirun.openmpi --allow-run-as-root --mca plm_rsh_agent "$shell" -H n1:2,n2:2 --map-by node "${layout[@]}"
    same "$(field local) / $(field node | sed 's/:[^ ]*//g' | xargs -n 1 | sort -u | wc -l)" "0 0 1 1 / 2"
    run -0 within_time mpiexec.hydra -launcher rsh -launcher-exec "$shell" -hosts n1,n2 -n 4 "${layout[@]}"
    same "$(field local) / $(field node)" "0 0 1 1 / 0:0/2 4096:0/2 0:1/2 4096:1/2"
}

@test "slurm: a framework's ranks get one port, on rank 0's host" {
    use_engine slurm
    run -0 rankseat run -N 2 -n 2 --framework torch sh -c 'echo $RANK $GROUP_RANK $MASTER_ADDR:$MASTER_PORT'
    local port=${output##*:}
    ((port >= 20000))
    same "$(sorted)" "0 0 n1:$port; 1 1 n1:$port"
}
