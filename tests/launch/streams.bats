#!/usr/bin/env bats
# Standard input and output.
# shellcheck disable=SC2016 # the ranks expand their own variables

load ../helpers

# A rank's script can print the launcher's peak memory, in KiB, with: eval "$LAUNCHER_PEAK"
export LAUNCHER_PEAK='awk "/^VmHWM/ {print \$2}" /proc/$(cut -d" " -f4 /proc/$PPID/stat)/status'
FLAT_KIB=40000

@test "a large input reaches rank 0 in flat memory, and other ranks read the end of the file" {
    bytes=$(sized $((1 << 28)) $((1 << 31)))
    head -c "$bytes" /dev/zero | PATIENCE=$((5 * PATIENCE)) rankseat run -n 2 sh -c 'wc -c >bytes.$RANKSEAT_RANK; eval "$LAUNCHER_PEAK" >peak.$RANKSEAT_RANK'
    same "$(cat bytes.0) $(cat bytes.1)" "$bytes 0"
    [ "$(cat peak.0)" -lt $FLAT_KIB ]
}

@test "--stdin all gives every rank all of it, though one leaves early" {
    seq 200000 >data
    run -0 rankseat mpirun --stdin all -n 2 md5sum <data
    same "$(sorted)" "$(md5sum <data); $(md5sum <data)"
    run -0 rankseat mpirun --stdin all -n 1 head -n 1 : -n 1 tail -n 1 < <(cat data)
    same "$(sorted)" "1; 200000"
    printf 'Ada\n' | within_time script -qefc "'$RANKSEAT' mpirun --stdin all -n 2 sh -c '[ -t 0 ] && read -r name && echo hello \$name'" screen >/dev/null
    same "$(grep -c 'hello Ada' screen)" 2
}

@test "--stdin all at a terminal goes on after a rank has left" {
    # script drops what it has yet to type when its own input ends.
    { seq 30000 && eventually has_lines 30000 read; } |
        within_time script -qefc "'$RANKSEAT' mpirun --stdin all -n 1 true : -n 1 sh -c 'head -n 30000 >read'" screen >/dev/null
    same "$(tail -n 1 read)" 30000
}

@test "input that rank 0 never reads is left alone" {
    same "$(seq 3 | { rankseat run -n 2 true && xargs; })" "1 2 3"
    run -0 rankseat run -n 2 true </dev/zero
}

@test "a prompt with no newline shows at once" {
    start -n 2 sh -c '[ $RANKSEAT_RANK = 1 ] || printf "name? "; sleep 100'
    eventually grep -qx 'name? ' out
}

@test "a labelled prompt does not hold other ranks up for ever" {
    start -n 2 --label sh -c 'if [ $RANKSEAT_RANK = 0 ]; then printf "name? "; else
        until [ -e prompted ]; do sleep 0.05; done; seq 100000; fi; sleep 100'
    eventually grep -qx '0: name? ' out
    touch prompted
    eventually grep -qx '1: 100000' out
    grep -qx '1: 1' out
}

@test "long labelled lines of many ranks are neither torn nor lost" {
    cat >lines.awk <<'AWK'
BEGIN {
    for (word = ENVIRON["RANKSEAT_RANK"]; length(word) < 200000;) word = word word
    for (i = 1; i <= 60; i++) printf "%s%s", substr(word, 1, i * i * 50), i < 60 ? "\n" : ""
}
AWK
    rankseat run -n 8 -O --label sh -c 'awk -f lines.awk; echo $RANKSEAT_RANK >&2' >out 2>err
    for rank in {0..7}; do
        cmp <(sed -n "s/^$rank: //p" out) <(RANKSEAT_RANK=$rank awk -f lines.awk && echo)
        grep -qx "$rank: $rank" err
    done
    same "$(wc -l <out)" 480
}

@test "a line written in slow pieces stays whole" {
    run -0 rankseat run -n 4 -O --label sh -c 'printf a; sleep 0.1; printf b; sleep 0.1; echo c'
    same "$(sorted)" "0: abc; 1: abc; 2: abc; 3: abc"
}

@test "unlabelled output is passed on byte for byte" {
    head -c 3000001 /dev/urandom >data
    rankseat run -n 1 cat data | cmp - data
}

@test "the job ends when its reader does" {
    rankseat run -n 2 sh -c 'echo $$ >>pids; trap "" PIPE; while :; do echo y; done' 2>err | head -1 >out
    same "${PIPESTATUS[0]} $(cat out)" "141 y"
    all_gone pids
    [ ! -s err ]
}

@test "a slow reader slows the job, in flat memory" {
    rankseat run -n 2 --label sh -c 'yes 0123456789 | head -n 10000000; eval "$LAUNCHER_PEAK" >peak.$RANKSEAT_RANK' |
        { sleep 1 && [ ! -e peak.0 ] && wc -l >out; }
    same "$(cat out)" 20000000
    [ "$(cat peak.0)" -lt $FLAT_KIB ]
}

@test "a filter on a rank's output finishes, however slow the reader" {
    same "$(rankseat run -n 1 bash -c 'exec > >(cat); seq 45000' | { sleep 2 && wc -l; })" 45000
}

@test "a reader that never reads does not defeat the time limit" {
    mkfifo stalled
    exec 5<>stalled
    # The outer limit kills, so that its status cannot pass for rankseat's.
    run -124 sh -c 'timeout -s KILL 60 "$0" run --time-limit "$1" --grace 0.1 yes >stalled' "$RANKSEAT" "$((PATIENCE / 60)).3"
    mentions "$output" "the last output is dropped, since the reader of standard output has not taken it"
    exec 5>&-
}

@test "a slow reader changes nothing for a job that has succeeded" {
    rankseat run -n 1 --time-limit 1 --grace 0.1 seq 25000 2>err | { sleep 2.5 && cat >out; }
    same "${PIPESTATUS[0]} $(cat err)" "0 "
    seq 25000 | cmp - out
}

@test "seats are free while the last output waits for its reader" {
    # The second rank leaves a process behind, which must not wait for the reader either.
    for script in 'seq 25000' 'sleep 100 & seq 25000'; do
        rm -f ran
        rankseat jsrun -n 1 -c ALL_CPUS sh -c "touch ran; $script" |
            { eventually test -e ran && rankseat jsrun -n 1 -c ALL_CPUS wc -l >out; }
        same "$(cat out)" 25000
    done
}

# Starts a job whose standard output is a pipe that descriptor 5 could read.
start_stalled() {
    mkfifo out
    exec 5<>out
    start "$@" 5>&-
}

@test "a stalled standard output holds nothing back on standard error" {
    start_stalled -n 2 sh -c '[ $RANKSEAT_RANK = 1 ] || { head -c 100000 /dev/zero; touch full; exec yes; }
        until [ -e full ]; do sleep 0.05; done; echo last words >&2; exit 3'
    eventually grep -q 'rank 1 .* exited with status 3' err
    eventually grep -qx 'last words' err
}

@test "a signal that ends the wait for a reader says what is lost, and no other ends it" {
    start_stalled -n 1 sh -c 'echo $PPID >reaper; seq 25000'
    eventually all_gone reaper
    signal_launcher USR1
    signal_launcher TERM
    finish
    same "$status $(cat err)" "143 rankseat: the last output is dropped, since the reader of standard output has not taken it"
}

@test "a reader that stalls in the middle of long lines tears none" {
    rankseat run -n 2 --label sh -c 'head -c 2000000 /dev/zero | tr "\0" $RANKSEAT_RANK; echo' | { sleep 2.5 && tr -s 01 >out; }
    same "$(sort out | xargs)" "0: 0 1: 1"
}

@test "a slow reader hears from every rank while one floods it" {
    rankseat run -n 4 -O sh -c 'exec yes $RANKSEAT_RANK' |
        awk 'NR % 100000 == 0 { system("sleep 0.01") } NR > 500000 && !seen[$1]++ && ++ranks == 4 { exit }'
    same "${PIPESTATUS[0]}" 141
}

@test "output that cannot be written is an error" {
    run -125 sh -c 'timeout -k 5 60 "$0" run echo result >/dev/full' "$RANKSEAT"
    mentions "$output" "cannot write standard output: No space left"
}

# Types at a shell that "rankseat srun --pty" starts with these options. RESIZED is the size that it
# is to see once the window has changed.
use_shell_under_pty() {
    rm -f screen sizes pids status own-tty
    type_keys() {
        eventually grep -qs 'inner>' screen
        printf 'stty size </dev/tty >sizes\r'
        eventually has_lines 1 sizes && stty rows 30 cols 90 <"$(cat own-tty)"
        printf 'until stty size | grep -x "%s" >>sizes; do sleep 0.05; done\r' "$RESIZED"
        printf '%s\r' "sh -c 'echo \$\$ >pids; exec sleep 100'"
        eventually has_lines 1 pids && printf '\032'
        eventually grep -q Stopped screen && printf 'fg\r'
        eventually grep -q '^State:.S' "/proc/$(cat pids)/status" && printf '\003'
        eventually all_gone pids && printf 'read -rn 1 -p key$((1 + 1)) key; exit "$key"\r'
        eventually grep -q key2 screen && printf 7
        eventually has_lines 1 status
    }
    type_keys 3>&- | within_time script -qfc "tty >own-tty; stty rows 25 cols 81; stty -g >before
        '$RANKSEAT' srun --pty $* env PS1='inner>' bash --norc; echo \$? >ended; stty -g >after; mv ended status" screen >/dev/null
    same "$(xargs <sizes) $(cat status)" "25 81 $RESIZED 7"
    cmp before after
}

@test "srun --pty gives rank 0 job control, single keys and the window's size" {
    RESIZED='30 90' use_shell_under_pty -n 2
    XDG_CACHE_HOME=$PWD RESIZED='25 81' use_shell_under_pty -n 1 --engine prrte
}

@test "at a terminal, ranks have one, and typing reaches rank 0" {
    cat >rank.sh <<'RANK'
[ $RANKSEAT_RANK = 0 ] || exit 0
[ -t 0 ] && [ -t 1 ] && printf 'name? '
read -r name && echo "hello $name"
cat >/dev/null && echo "end of input"
RANK
    mkfifo keys
    { eventually grep -qs 'name? ' screen && printf 'Ada\n\004' && eventually grep -q 'end of' screen; } >keys 3>&- &
    within_time script -qefc "'$RANKSEAT' run -n 2 sh rank.sh" screen <keys >/dev/null
    mentions "$(cat screen)" "hello Ada"
}
