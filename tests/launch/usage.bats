#!/usr/bin/env bats
# What ranks use, in the report and in "ps --ranks". Other tests share the CPUs, so a healthy job and
# a quota are in tests/guest/cgroups.bats.
# shellcheck disable=SC2016,SC2154 # the ranks expand their own variables; bats sets stderr

load ../helpers

# A static program without MPI. Its threads touch MIB and then spin, each for SECONDS on a clock.
setup_file() {
    cc -static -pthread -o "$BATS_FILE_TMPDIR/spin" -x c - <<'C'
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
static char **words;
static double now(void) {
    struct timespec time;
    clock_gettime(strcmp(words[1], "cpu") == 0 ? CLOCK_THREAD_CPUTIME_ID : CLOCK_MONOTONIC, &time);
    return time.tv_sec + time.tv_nsec / 1e9;
}
static void *spin(void *unused) {
    for (double end = now() + atof(words[2]); now() < end;) {}
    return unused;
}
/* spin cpu|wall SECONDS THREADS MIB */
int main(int count, char **given) {
    words = given;
    pthread_t threads[8];
    memset(malloc((atol(words[4]) << 20) + 1), 1, atol(words[4]) << 20);
    for (int i = 1; i < atoi(words[3]); i++) pthread_create(&threads[i], NULL, spin, NULL);
    spin(NULL);
    for (int i = 1; i < atoi(words[3]); i++) pthread_join(threads[i], NULL);
}
C
    PATH=$BATS_FILE_TMPDIR:$PATH
}

# between MEMBER LEAST MOST: of each rank's usage.
between() {
    jq -e "all(.ranks[].usage.$1; . >= $2 and . <= $3)" report.json >/dev/null || { ranks .usage && return 1; }
}

# The findings of a report, as KIND:CAUSE:RANKS.
found() {
    jq -r '[.faults[] | select(.cause) | "\(.kind):\(.cause):\(.rank_count)"] | join(" ")' "$1"
}

@test "a static program's time and memory are counted with its children's, through every engine" {
    needs "${OPENMPI5:-OPENMPI5}/bin/prterun"
    export XDG_CACHE_HOME=$PWD
    local script='spin cpu 0.1 1 0; spin cpu 0.1 2 50'
    for way in "local $PATH" "prrte $PATH" "prrte $PATH:$OPENMPI5/bin"; do
        PATH=${way#* } rankseat run --engine "${way%% *}" -n 2 --report=report.json sh -c "$script"
        between cpu_seconds 0.3 0.59
        between peak_mib 50 70
        same "$(ranks .verdict) /$(found report.json)" "unchecked unchecked /"
    done
}

@test "processes that run together add up, and so does one that has lost its parent" {
    rankseat run -n 1 --cpu-bind=map_cpu:1 --report=report.json sh -c 'spin wall 1.5 1 40 & spin wall 1.5 1 40; wait'
    between peak_mib 80 100
    rankseat run -n 1 --report=report.json sh -c '(spin cpu 0.3 1 0 &) | cat; sleep 0.2'
    between cpu_seconds 0.3 0.59
}

@test "what was not seen is unknown, and not zero" {
    # No sample finds most of these, and a program that ends at once leaves no peak of its own.
    rankseat run -n 1 --report=report.json sh -c 'for i in $(seq 60); do spin cpu 0.003 1 0; done'
    between cpu_seconds 0.18 9
    same "$(ranks .usage.wait_seconds)" null
    run -0 rankseat run -n 1 --report sh -c 'for i in $(seq 60); do spin cpu 0.003 1 0; done'
    [[ ${lines[-1]} =~ ^0\ .*\ \?\ +[0-9?]+$ ]]
}

@test "ranks that have to be killed have their usage too" {
    run -124 rankseat run -n 1 --time-limit 1 --grace 0.1 --report=report.json sh -c 'trap "" TERM; exec spin wall 600 1 20'
    between seconds 0.5 "$PATIENCE"
    between cpu_seconds 0.001 "$PATIENCE"
}

@test "a program without MPI that leaves its seat has drifted, and one that narrows it has not" {
    run -0 rankseat run -n 1 --cpu-bind=map_cpu:0 --report=report.json taskset -c 1 spin cpu 0 1 0
    mentions "$output" "is not where the plan says: a thread was on CPUs 1"
    same "$(ranks .verdict)" drift
    run -125 rankseat run -n 1 --cpu-bind=map_cpu:0 --strict --report sh -c 'taskset -c 0,1 sleep 2; true'
    mentions "$output" "drift (a thread was on CPUs 0-1)"
    run -0 rankseat run -n 1 --strict --report=report.json taskset -c 1 sleep 0.3
    same "$(ranks .verdict)" unchecked
}

@test "a rank that the shim has moved back stays corrected" {
    run -0 rankseat run -n 1 --cpu-bind=map_cpu:0 --strict --report=report.json taskset -c 1 sh -c 'sleep 0.5; exec "$0"' "$PROBE"
    same "$(ranks .verdict)" corrected
}

@test "only --report samples" {
    run -0 rankseat mpirun -n 1 --report-bindings true
    [[ $output == *VERDICT* && $output != *"CPU SECONDS"* ]]
}

# Nothing is said of a job under five seconds, so these run side by side. The last one's wait is
# caused by the others.
@test "each cause of lost time is named, in the report and by ps while the job runs" {
    local job=(run --cpu-bind=map_cpu:1 --when-busy share) pids=()
    echo 'spin wall 600 "$1" 0 & until [ -e stop ]; do sleep 0.5; done; kill $!' >until-stopped
    for each in "threads 1 4" "shared 3 1" "others 1 1"; do
        read -r name ranks threads <<<"$each"
        rankseat "${job[@]}" -O -n "$ranks" --report --report="$name.json" sh until-stopped "$threads" 2>"$name.err" 3>&- &
        pids+=($!)
    done
    mkfifo wake
    start -n 1 --cpu-bind=map_cpu:0 --report=idle.json sh -c 'read -r _ <wake'
    is_idle() {
        rankseat ps --ranks --format json | jq -e ".jobs[] | select(.pid == $launcher and .ranks[0].usage.seconds > 5.5)" >ps.json
    }
    sleep 5
    eventually is_idle
    run -0 rankseat ps --ranks
    touch stop && echo >wake
    wait "${pids[@]}" "$launcher"
    launcher=0

    same "$(found ps.json) $(found idle.json)" "idle_seat:idle_cores:1 idle_seat:idle_cores:1"
    same "$(found threads.json)" cpu_wait:too_many_threads:1
    same "$(found shared.json)" cpu_wait:shared_seats:3
    same "$(found others.json)" cpu_wait:other_processes:1
    mentions "$(tail -n 2 threads.err)" "it ran 4 busy threads on 1 CPU"$'\n'"  try OMP_NUM_THREADS=1"
    mentions "$output" "it ran 4 busy threads on 1 CPU"
    mentions "$output" "it shares CPU 1 with other ranks"
    jq -e '.faults[] | select(.cause) | .lost_seconds > 3' others.json
}

@test "ps --ranks shows a job that has no --report, under an engine too, and a thread outside its seat" {
    for engine in local prrte; do
        rm -f pids
        XDG_CACHE_HOME=$PWD start --engine $engine -n 2 sh -c 'spin cpu 0.1 1 0; echo $RANKSEAT_RANK $$ >>pids; exec taskset -c 0 sleep 600'
        eventually has_lines 2 pids
        has_drifted() {
            rankseat ps --ranks --format json |
                jq -e ".jobs[] | select(any(.ranks[]; .pid == $(sed -n 's/^1 //p' pids) and .drifted_to))" >report.json
        }
        eventually has_drifted
        same "$(ranks '"\(.rank) \(.pid)"') / $(ranks .cpus) / $(ranks .drifted_to)" "$(sort pids | xargs) / 0 1 / null 0"
        between cpu_seconds 0.08 0.3
        signal_launcher TERM
        finish
    done
}
