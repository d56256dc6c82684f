#!/usr/bin/env bats
# The Hydra engine, with the launchers of MPICH 4.0 and 5. Its hosts are addresses of this machine.
# shellcheck disable=SC2016,SC2030,SC2031 # the ranks expand their own variables; bats sets output

load ../helpers
load ../languages/libraries

HOSTS=(--hosts '127.0.0.2,127.0.0.3,127.0.0.4' --topology 'core:2 pu:1')
WHERE=(sh -c 'echo "$RANKSEAT_RANK $HOST $(eval "$MY_CPUS")"')

setup() {
    enter_empty_folder
    use_two_cpus
    choose_library mpich4
    choose_library mpich5
    PATHS=("$PATH" "$MPICH5/bin:$PATH")
    printf '#!/bin/sh\nhost=$2; shift 2\nexec env -i PATH="$PATH" HOST="$host" sh -c "$*"\n' >shell && chmod +x shell
    echo "RemoteShell=$PWD/shell -option" >site.conf
    export RANKSEAT_CONFIG=$PWD/site.conf XDG_CACHE_HOME=$PWD
    unset HOST
}

# through_each STATUS CHECK ARGUMENTS...
through_each() {
    for path in "${PATHS[@]}"; do
        PATH=$path run "-$1" rankseat run "${HOSTS[@]}" "${@:3}"
        eval "$2"
    done
}

# Of the agent whose pid is in the file $1.
proxy_of() {
    local proxy=$(($(ps -o ppid= -p "$(($(ps -o ppid= -p "$(cat "$1")")))")))
    same "$(cat "/proc/$proxy/comm")" hydra_pmi_proxy && echo "$proxy"
}

# Hydra does not remove the shared memory of an MPICH that aborts, so the probe lists its own.
compile_probe() {
    cat >list.c <<'END'
#define _GNU_SOURCE
#include <dlfcn.h>
#include <stdio.h>
#include <sys/mman.h>

int shm_open(const char *name, int flags, mode_t mode)
{
    FILE *list = fopen("segments", "a");
    fprintf(list, "/dev/shm/%s\n", name);
    fclose(list);
    return ((int (*)(const char *, int, mode_t))dlsym(RTLD_NEXT, "shm_open"))(name, flags, mode);
}
END
    compile mpicc -DOMPI_COMM_TYPE_SOCKET=MPI_COMM_TYPE_SHARED "$SOURCE/tests/programs/probe.c" list.c -pthread -lnuma -ldl
}

@test "a program of MPICH chooses Hydra, and its abort and its fatal error end the job" {
    compile_probe
    through_each 0 'same "$(field sum) / $(field cpus)" "1 1 / 0 1"' -N 1 -n 2 --strict ./program
    through_each 42 'mentions "$output" "rank 1 on 127.0.0.2 called MPI_Abort"' -N 1 -n 2 ./program abort@1
    through_each 6 'mentions "$output" "Invalid rank"' -N 1 -n 2 ./program misuse@1
    xargs rm -f <segments
}

@test "blocks and rounds go through either Hydra, and a scattered order needs -rankmap" {
    through_each 0 'same "$(sorted)" "0 127.0.0.2 0; 1 127.0.0.3 0; 2 127.0.0.2 1"' --engine hydra -N 2 -n 3 -c 1 -m cyclic "${WHERE[@]}"
    printf 'rank: %s : {host: %s; cpu: {%s}}\n' 0 3 1 1 1 0 2 3 0 3 2 1 >job.erf
    PATH=${PATHS[1]} run -0 rankseat run "${HOSTS[@]}" --erf job.erf "${WHERE[@]}"
    same "$(sorted)" "0 127.0.0.4 1; 1 127.0.0.2 0; 2 127.0.0.4 0; 3 127.0.0.3 1"
    run -125 rankseat run "${HOSTS[@]}" --engine hydra --erf job.erf true
    mentions "$output" "needs the -rankmap of MPICH 5's Hydra, and $(command -v mpiexec.hydra) is older"
}

@test "hosts are asked through Hydra, whose own settings change nothing" {
    echo '-outfile-pattern lost -errfile-pattern lost' >.mpiexec.hydra.conf
    for path in "${PATHS[@]}"; do
        HOME=$PWD HYDRA_BINDING=user:1 I_MPI_PMI_LIBRARY=slurms PATH=$path run -0 rankseat run --engine hydra \
            --hosts 127.0.0.2 -n 1 sh -c 'echo "$(eval "$MY_CPUS") ${I_MPI_PMI_LIBRARY-unset}"'
        same "$output" "0-1 unset"
        rm -r rankseat
    done
}

@test "input reaches rank 0 alone, and a large plan travels in several variables" {
    echo word >in
    for path in "${PATHS[@]}"; do
        PATH=$path run -0 rankseat run "${HOSTS[@]}" --engine hydra -N 2 -n 2 --label \
            sh -c 'echo "$(cat) ${#0} $(env | grep -c SEAT_MAP_TEXT)"' "$(printf %100000s x)" <in
        same "$(sorted)" "0: word 100000 0; 1:  100000 0"
    done
    run -125 rankseat srun "${HOSTS[@]}" --engine hydra -n 2 -i in cat
    mentions "$output" "passes input to rank 0 alone"
}

@test "when a rank fails, the others have their grace" {
    through_each 3 'mentions "$output" saved; rm up' --engine hydra -N 2 -n 2 --grace 20 sh -c '
        if [ "$RANKSEAT_RANK" = 1 ]; then until [ -e up ]; do sleep 0.05; done; exit 3; fi
        trap "sleep 0.3; echo saved; exit" TERM; touch up; sleep 100 & wait'
}

@test "a signal is passed on or named, and Ctrl-C or the launcher's death leaves nothing" {
    for PATH in "${PATHS[@]}"; do
        for ending in INT KILL; do
            rm -f pids
            start "${HOSTS[@]}" --engine hydra -N 2 -n 2 --grace 0.3 sh -c 'trap "echo usr1" USR1; trap "" TERM
                (trap "" USR1; exec sleep 100) & echo $! >>pids; echo $$ >>pids; echo up; while :; do wait; done'
            eventually has_lines 2 out
            signal_launcher USR2
            signal_launcher USR1
            eventually has_lines 4 out
            eventually grep -q "cannot pass signal 12" err
            signal_launcher "$ending"
            finish
            same "$status" $((128 + $(kill -l "$ending")))
            eventually all_gone pids
        done
    done
}

@test "a proxy that is stopped keeps no rank alive past the job's end" {
    start "${HOSTS[@]}" --engine hydra -n 1 --grace 0.3 sh -c 'echo $$ >pids; echo $PPID >agent; echo up; exec sleep 100'
    eventually has_lines 1 out
    local proxy
    proxy=$(proxy_of agent)
    kill -STOP "$proxy"
    signal_launcher TERM
    finish
    eventually all_gone pids || { kill -CONT "$proxy" && false; }
}

@test "a proxy that dies ends the job, and leaves nothing" {
    start "${HOSTS[@]}" --engine hydra -N 2 -n 2 sh -c 'sleep 100 & echo $! >>pids; echo $$ >>pids; echo $PPID >agent$RANKSEAT_RANK; echo up; wait'
    eventually has_lines 2 out
    local proxy
    proxy=$(proxy_of agent1)
    kill -KILL "$proxy"
    finish
    ((status != 0))
    mentions "$(cat err)" "mpiexec.hydra has ended the job"
    eventually all_gone pids
}
