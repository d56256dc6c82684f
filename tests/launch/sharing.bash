# Several launches at once, each known by a name. Its ranks add their CPUs and GPUs to NAME.seats,
# and run until NAME.go exists. Its messages are in NAME.err.
# shellcheck disable=SC2016,SC2034,SC2154 # the ranks expand their own variables

declare -gA pids
STAY='echo $(eval "$MY_CPUS") $RANKSEAT_GPUS >>$0.seats; until [ -e $0.go ]; do sleep ${NAP:-0.05}; done'

# Takes the name and rankseat's words, without the program.
launch() {
    local name=$1
    shift
    set -m
    "${AS[@]}" "$RANKSEAT" "$@" --time-limit "$PATIENCE" sh -c "${BEFORE:-}$STAY" "$name" </dev/null >>"$name.err" 2>&1 3>&- &
    pids[$name]=$!
    set +m
}

hold() {
    launch "$@"
    eventually test -s "$1.seats"
}

state_is() {
    [ "$(rankseat ps | awk -v pid="${pids[$1]}" '$1 == pid {print $3; exit}')" = "$2" ]
}

queue() {
    launch "$@"
    eventually state_is "$1" waiting
}

send() {
    [ "${pids[$2]}" -gt 1 ] && kill "-$1" "${pids[$2]}"
}

# Waits for a launch, and sets $status.
reap() {
    status=0
    wait "${pids[$1]}" || status=$?
    unset "pids[$1]"
}

release() {
    touch "$1.go"
    reap "$1"
    same "$status" 0
}

seats() {
    eventually test -s "$1.seats"
    xargs <"$1.seats"
}

teardown() {
    local name
    ((launcher <= 1)) || pids[launcher]=$launcher
    for name in "${!pids[@]}"; do
        send KILL "$name" || true
        reap "$name"
    done 2>/dev/null
}

# Lets the user nobody launch here, with "${NOBODY[@]}" in front, into a ledger that all users share.
open_to_nobody() {
    [ "$(id -u)" = 0 ] || skip "needs root, to launch as a second user"
    NOBODY=(setpriv --reuid 65534 --regid 65534 --clear-groups)
    chmod o+x "$BATS_RUN_TMPDIR"
    chmod 777 .
    # The source and build folders may be closed to other users.
    mkdir public
    cp -r "$RANKSEAT" "$BUILD/.libs/librankseat-shim.so" "$TOPOLOGIES" public
    chmod -R a+rX public
    RANKSEAT=$PWD/public/rankseat TOPOLOGIES=$PWD/public/topologies
    mkdir -m 1777 "$RANKSEAT_RUNTIME_DIR"
}
