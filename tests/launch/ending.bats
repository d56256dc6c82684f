#!/usr/bin/env bats
# Exit status, signals and clean-up.
# shellcheck disable=SC2016 # the ranks expand their own variables

load ../helpers

# Ranks that note each signal in got.RANK and, on INT and TERM, take their time over a checkpoint.
write_patient_rank() {
    cat >rank.sh <<'RANK'
for signal in USR1 USR2; do trap "echo $signal >>got.$RANKSEAT_RANK" $signal; done
for signal in INT TERM; do trap "echo $signal >>got.$RANKSEAT_RANK; ending=yes" $signal; done
echo $$ >>pids
until [ "$ending" ]; do sleep 0.05; done
sleep 0.5
echo checkpoint >>"got.$RANKSEAT_RANK"
RANK
}

start_patient_ranks() {
    write_patient_rank
    start -n 2 bash rank.sh
    eventually has_lines 2 pids
}

all_in_state() {
    local pid
    while read -r pid; do grep -q "^State:.[$1]" "/proc/$pid/status" || return; done <pids
}

@test "the status is that of the rank that failed first" {
    run -3 rankseat run -n 2 sh -c '[ $RANKSEAT_RANK = 0 ] || exit 3; sleep 100'
    same "$output" "rankseat: rank 1 on $(uname -n) exited with status 3"
}

@test "a crash ends the ranks that wait for it" {
    run -137 rankseat run -n 4 -O "$PROBE" crash@2
    mentions "$output" "rank 2 on $(uname -n) was killed by signal 9 (SIGKILL"
}

@test "MPI_Abort gives the job its code" {
    run -42 rankseat run -n 4 -O "$PROBE" abort@3
    mentions "$output" "rank 3 on $(uname -n) called MPI_Abort with code 42"
}

@test "leaving without MPI_Finalize ends the ranks that wait" {
    run -1 rankseat run -n 2 "$PROBE" desert@1
    mentions "$output" "rank 1 on $(uname -n) exited with status 0 without calling MPI_Finalize"
}

@test "leaving before MPI_Init ends the ranks that wait" {
    run -1 rankseat run -n 2 "$PROBE" absent@0
    mentions "$output" "rank 0 on $(uname -n) ended without calling MPI_Init"
}

@test "a failure after MPI_Finalize lets the others finish" {
    run -7 rankseat run -n 2 sh -c '"$0" fail@1 && sleep 0.5 && touch finished' "$PROBE"
    [ -e finished ]
}

@test "a script that fails between two MPI programs ends the ranks that wait" {
    run -3 rankseat run -n 2 sh -c '"$0"; [ $RANKSEAT_RANK = 0 ] || exit 3; "$0"' "$PROBE"
}

@test "many failures do not block the launcher" {
    needs_descriptors 8000
    run -1 rankseat srun -n 1500 -O --no-shim --mpi=none --report false
    mentions "$output" "more ranks have failed"
}

@test "a program that cannot be run starts no rank" {
    touch plain
    run -127 rankseat run -n 1 touch ran : -n 1 no-such-program
    mentions "$output" "no-such-program: not found"
    run -126 rankseat run -n 1 touch ran : -n 1 ./plain
    run -125 rankseat run -n 1
    [ ! -e ran ]
}

@test "the time limit sends SIGTERM, and SIGKILL after the grace" {
    run -124 rankseat run -n 1 --time-limit 2 --grace 1 bash -c 'trap ": >warned" TERM; echo $$ >pids; while :; do sleep 0.05; done'
    [ -e warned ]
    all_gone pids
}

@test "SIGTERM reaches each rank once, with time for a checkpoint" {
    start_patient_ranks
    signal_launcher TERM
    finish
    same "$status $(cat got.0 got.1 | xargs)" "143 TERM checkpoint TERM checkpoint"
}

@test "SIGINT to the whole process group reaches each rank once" {
    start_patient_ranks
    signal_launcher INT -
    finish
    same "$status $(cat got.0 got.1 | xargs)" "130 INT checkpoint INT checkpoint"
}

@test "the grace holds for a program whose wrapper dies at once" {
    write_patient_rank
    start -n 1 sh -c 'bash rank.sh; true'
    eventually has_lines 1 pids
    signal_launcher TERM
    finish
    same "$(xargs <got.0)" "TERM checkpoint"
}

@test "a program in a process group of its own gets the signal too" {
    write_patient_rank
    start -n 1 bash -c 'trap : TERM; set -m; bash rank.sh & until wait; do :; done'
    eventually has_lines 1 pids
    signal_launcher TERM
    finish
    same "$(xargs <got.0)" "TERM checkpoint"
}

@test "a child in a session of its own gets each signal once, and stops with the job" {
    write_patient_rank
    start -n 1 bash -c 'trap : USR1 TERM; setsid bash rank.sh & until wait; do :; done'
    eventually has_lines 1 pids
    signal_launcher TSTP
    eventually all_in_state T
    eventually grep -q '^State:.T' "/proc/$launcher/status"
    signal_launcher CONT
    eventually all_in_state RS
    signal_launcher USR1
    eventually has_lines 1 got.0
    signal_launcher TERM
    finish
    same "$(xargs <got.0)" "USR1 TERM checkpoint"
}

@test "the ranks of a launch inside a rank get a signal once" {
    write_patient_rank
    start -n 1 "$RANKSEAT" run -n 1 bash rank.sh
    eventually has_lines 1 pids
    signal_launcher USR1
    eventually has_lines 1 got.0
    signal_launcher TERM
    finish
    same "$(xargs <got.0)" "USR1 TERM checkpoint"
}

@test "a stopped rank is continued for its checkpoint" {
    start_patient_ranks
    xargs kill -STOP <pids
    eventually all_in_state T
    signal_launcher TERM
    finish
    same "$status $(cat got.0 got.1 | xargs)" "143 TERM checkpoint TERM checkpoint"
}

@test "Ctrl-C stops a shell's loop, and a rank's status of 130 does not" {
    export RANKSEAT
    set -m
    # A shell cannot undo an inherited SIG_IGN, as when the tests run in the background.
    env --default-signal=INT bash -c 'for i in 1 2; do "$RANKSEAT" run -n 1 sh -c "exit 130"; done
        for i in 3 4; do "$RANKSEAT" run -n 1 --time-limit 20 sh -c "echo $i >>ran; sleep 100"; done' 3>&- &
    launcher=$!
    set +m
    eventually has_lines 1 ran
    signal_launcher INT -
    finish
    same "$status $(xargs <ran)" "130 3"
}

stop_reaper() {
    start -n 1 "$@" sh -c 'echo $$ >pids; echo $PPID >reaper; exec sleep 100'
    eventually has_lines 1 reaper
    [ "$(cat reaper)" -gt 1 ] && kill -STOP "$(cat reaper)"
}

@test "a stopped reaper does not keep the job from SIGTERM" {
    stop_reaper
    signal_launcher TERM
    eventually all_gone pids
    finish
    same "$status" 143
}

@test "a stopped reaper does not keep the job from its time limit" {
    stop_reaper --time-limit $((1 + PATIENCE / 60))
    eventually all_gone pids
    finish
    same "$status" 124
}

@test "a stopped reaper cleans up after a launcher that is killed" {
    start -n 1 sh -c 'echo $PPID >reaper; echo $$ >pids; exec sleep 100'
    eventually has_lines 1 pids
    signal_launcher STOP
    [ "$(cat reaper)" -gt 1 ] && kill -STOP "$(cat reaper)"
    signal_launcher KILL
    finish
    eventually all_gone pids
    eventually all_gone reaper
}

@test "no rank is blamed for a reaper that is killed while ranks start" {
    needs_descriptors 8000
    run -125 rankseat run -n 1000 -O sh -c '[ $RANKSEAT_RANK != 0 ] || [ $PPID -le 1 ] || kill -KILL $PPID'
    same "$output" "rankseat: seat-reaper, the parent of the ranks, was killed, and the ranks with it"
}

@test "SIGUSR1 reaches each rank once, and the job goes on" {
    start_patient_ranks
    signal_launcher USR1 -
    eventually has_lines 1 got.0
    eventually has_lines 1 got.1
    signal_launcher TERM
    finish
    same "$(cat got.0 got.1 | xargs)" "USR1 TERM checkpoint USR1 TERM checkpoint"
}

@test "Ctrl-Z, fg and Ctrl-C at a terminal reach the ranks" {
    write_patient_rank
    type_at_shell() {
        echo "'$RANKSEAT' run -n 2 --time-limit $PATIENCE bash rank.sh"
        eventually has_lines 2 pids && printf '\032'
        eventually all_in_state T && eventually grep -q Stopped screen && touch stopped
        echo "PROMPT_COMMAND='echo \$? >status'; fg"
        eventually all_in_state RS && printf '\003'
        eventually has_lines 1 status
        echo exit
    }
    type_at_shell 3>&- | within_time script -qfc 'bash --norc -i' screen >/dev/null
    [ -e stopped ]
    same "$(cat status got.0 got.1 | xargs)" "130 INT checkpoint INT checkpoint"
}

@test "SIGKILL to the launcher leaves no process and no file" {
    start -n 2 sh -c 'setsid sleep 100 & echo $! >>pids; echo $$ >>pids; echo "$PMIX_SERVER_TMPDIR" >folder; exec "$0" wait' "$PROBE"
    eventually has_lines 2 out
    ls "$(cat folder)"/*segment*
    signal_launcher KILL -
    finish
    eventually all_gone pids
    eventually test ! -e "$(cat folder)"
}

@test "SIGKILL to the reaper ends the job too" {
    start -n 2 sh -c 'sleep 100 & echo $PPID >reaper; echo $! >>pids; echo $$ >>pids; wait'
    eventually has_lines 4 pids
    [ "$(cat reaper)" -gt 1 ] && kill -KILL "$(cat reaper)"
    finish
    same "$status" 125
    eventually all_gone pids
}

@test "shared memory that a dying rank has told nobody of is removed, and no other" {
    local ours=/dev/shm/mpich_shar_tmp$$ ucx=/dev/shm/ucx_shm_posix_$$
    touch -d '1 year ago' "$ours-older"
    start -n 1 sh -c '"$2" desert; touch "$0" "$1"; echo >made; sleep 100' "$ours" "$ucx" "$PROBE"
    eventually has_lines 1 made
    exec 5>"$ucx-in-use"
    signal_launcher TERM
    finish
    run ls "$ours" "$ours-older" "$ucx" "$ucx-in-use"
    rm -f "$ours" "$ours-older" "$ucx" "$ucx-in-use"
    same "$(grep ^/ <<<"$output" | xargs)" "$ours-older $ucx-in-use"
}

@test "a job that never starts MPI, or that finalizes it, removes no shared memory" {
    local ucx=/dev/shm/ucx_shm_posix_$$ program
    for program in true "$PROBE"; do
        run -0 rankseat run -n 1 sh -c '"$1"; touch "$0"' "$ucx" "$program"
        rm "$ucx"
    done
}

@test "a rank that closes its connection to the launcher ends the job, where it would hang" {
    run -1 rankseat run -n 2 sh -c '"$0" close@1; true' "$PROBE"
    mentions "$output" "rank 1 on $(uname -n) has closed its connection to the launcher"
    # A script may outlive its MPI program.
    run -0 rankseat run -n 1 sh -c '"$0" desert; sleep 1.5' "$PROBE"
}

@test "the launcher survives ranks that die together in a fence, with libpmix 5 too" {
    [ -e "${OPENMPI5:-OPENMPI5}/lib/libpmix.so.2" ] || skip "needs OPENMPI5"
    mkdir newer && ln -s "$OPENMPI5/lib/libpmix.so.2" newer/
    for folder in . newer newer newer; do
        rm -f out
        # Rank 0 stays out of MPI_Finalize. The launcher finds all connections closed when it wakes.
        LD_LIBRARY_PATH=$folder MALLOC_PERTURB_=165 start -n 3 -O sh -c 'echo $$ >pid.$RANKSEAT_RANK
            exec env -u LD_LIBRARY_PATH "$0" wait@0' "$PROBE"
        eventually has_lines 3 out
        sleep 0.1
        signal_launcher STOP
        for rank in 0 1 2; do
            xargs kill -KILL <pid.$rank
            eventually all_gone pid.$rank
        done
        signal_launcher CONT
        finish
        same "$status" 137
    done
}

@test "the next launch clears a folder whose job is gone" {
    local folder
    folder=$(rankseat run -n 1 printenv PMIX_SERVER_TMPDIR)
    # Other tests' launches may clear it too, and be still at it.
    mkdir "$folder.new"
    touch "$folder.new/left"
    mv "$folder.new" "$folder"
    rankseat run true
    eventually test ! -e "$folder"
}

@test "what a rank leaves running is ended with the job" {
    run -0 rankseat run -n 2 sh -c 'setsid sleep 100 & echo $! >>pids'
    all_gone pids
}
