#!/usr/bin/env bats
# Limits, folders and users that a launch finds itself among.
# shellcheck disable=SC2016 # the ranks expand their own variables

load ../helpers

install_to() {
    make -C "$BUILD" install DESTDIR="$PWD/stage" >/dev/null
    mv "$(dirname "$(dirname "$(find stage -path "*/bin/rankseat")")")" "$1"
}

@test "the descriptor limit is raised for the launcher alone" {
    run -0 bash -c 'ulimit -Sn 40; timeout -k 5 60 "$0" run -n 100 -O sh -c "ulimit -Sn"' "$RANKSEAT"
    same "$(uniq -c <<<"$output" | xargs)" "100 40"
}

@test "too low a hard limit on descriptors is a clear refusal" {
    run -125 bash -c 'ulimit -n 100; timeout -k 5 60 "$0" run -n 100 -O touch ran' "$RANKSEAT"
    mentions "$output" "the hard limit is 100"
    [ ! -e ran ]
}

@test "a limit on file sizes gives a message, and holds for the ranks as it would without a launcher" {
    run -125 bash -c 'ulimit -f 10; timeout -k 5 60 "$0" run -n 1 seq 100000 >out' "$RANKSEAT"
    same "$output" "rankseat: cannot write standard output: File too large"
    run -125 bash -c 'ulimit -f 0; timeout -k 5 60 "$0" moab config >out' "$RANKSEAT"
    mentions "$output" "File too large"
    run -153 bash -c 'ulimit -f 10; timeout -k 5 60 "$0" run -n 1 sh -c "exec seq 100000 >out"' "$RANKSEAT"
    mentions "$output" "(SIGXFSZ, "
    run -0 bash -c 'ulimit -f 10; timeout -k 5 60 "$0" run -n 2 "$1"' "$RANKSEAT" "$BUILD/examples/pmix/seats"
}

@test "a stack limit that is larger than memory does no harm" {
    [ "$(ulimit -Hs)" = unlimited ] || skip "needs no hard limit on the stack"
    run -0 bash -c 'ulimit -s 100000000; timeout -k 5 60 "$0" run -n 1 sh -c "ulimit -s; ulimit -s 8192; exec $1"' "$RANKSEAT" "$PROBE"
    same "${lines[0]} $(field size)" "100000000 1"
}

@test "a TMPDIR that is too long for a socket, or cannot be written, does no harm" {
    local long
    long=$PWD/$(printf '%0200d' 0)
    mkdir "$long"
    for folder in "$long" /proc /no/such/folder; do
        TMPDIR=$folder run -0 rankseat run -n 2 "$PROBE"
        same "$(field size)" "2 2"
    done
    rmdir "$long"
}

@test "root needs no flag" {
    [ "$(id -u)" = 0 ] || skip "needs root"
    run -0 rankseat run -n 2 "$PROBE"
    same "$(field size)" "2 2"
}

@test "closed standard streams do no harm" {
    rankseat run -n 2 sh -c 'cat && echo && touch ran.$RANKSEAT_RANK' <&- >&- 2>&-
    ls ran.0 ran.1
}

@test "this machine answers to its full name" {
    [[ $(uname -n) != *.* ]] || skip "needs a short host name"
    run -0 rankseat run -n 1 --hosts "$(uname -n).site.example" echo here
    same "$output" here
}

@test "a plan that this machine cannot carry out is refused" {
    run -125 rankseat run -n 2 --engine local --hosts localhost,elsewhere touch ran
    mentions "$output" "rank 1 is planned for elsewhere"
    run -125 rankseat run --topology 'core:4 pu:1' touch ran
    mentions "$output" "rank 2 on CPUs 2, but this machine allows 0-1"
    [ ! -e ran ]
}

@test "an installation finds its own shim, even when moved to a path with a space" {
    install_to "$PWD/new home"
    run -0 within_time "new home/libexec/rankseat/srun" -n 2 --report=report.json sh -c 'realpath "$LD_PRELOAD"; exec "$0"' "$PROBE"
    mentions "$output" "$PWD/new home/lib/librankseat-shim.so"
    same "$(ranks .verdict)" "ok ok"
}
