# Shared by the bats files. BUILD names the build folder.
# shellcheck disable=SC2034,SC2154 # variables for the tests, and those that bats sets

bats_require_minimum_version 1.5.0

SOURCE=$(cd "$BATS_TEST_DIRNAME/../.." && pwd)
BUILD=${BUILD:-$SOURCE/build}
RANKSEAT=$BUILD/rankseat
PROGRAMS=$BUILD/tests/programs
PROBE=$PROGRAMS/probe
TOPOLOGIES=$SOURCE/tests/topologies
PATIENCE=${PATIENCE:-60}
launcher=0

# A rank's script can print its CPUs with: eval "$MY_CPUS"
# shellcheck disable=SC2016
export MY_CPUS='sed -n "s/^Cpus_allowed_list:\t//p" /proc/self/status'

enter_empty_folder() {
    cd "$BATS_TEST_TMPDIR" || return
    export RANKSEAT_RUNTIME_DIR=$BATS_TEST_TMPDIR/ledger
    local name
    for name in $(compgen -e); do
        case $name in RANKSEAT_BOOKING | RANKSEAT_CONFIG | RANKSEAT_SEATS | LSB_* | PBS_* | SLURM_* | SRUN_* | OMP_* | *_VISIBLE_DEVICES) unset "$name" ;; esac
    done
}

# The tests were written for CPUs 0 and 1, and see no others.
setup() {
    enter_empty_folder
    taskset -pc 0,1 $$ >/dev/null || true
    [ "$(nproc)" = 2 ] || skip "needs CPUs 0 and 1"
}

teardown() {
    if [ "$launcher" -gt 1 ]; then
        kill -KILL "$launcher" 2>/dev/null || true
    fi
}

needs() {
    command -v "$1" >/dev/null || skip "needs $1"
}

needs_descriptors() {
    [ "$(ulimit -Hn)" -ge "$1" ] || skip "needs a hard limit of $1 descriptors"
}

# Kills, so that running out of time cannot pass for rankseat's own status 124.
within_time() {
    timeout -s KILL "$PATIENCE" "$@"
}

rankseat() {
    within_time "$RANKSEAT" "$@"
}

# Starts "rankseat run" in the background, as $launcher, in a process group of its own.
start() {
    set -m
    "$RANKSEAT" run --time-limit "$PATIENCE" "$@" </dev/null >out 2>err 3>&- &
    launcher=$!
    set +m
}

signal_launcher() {
    [ "$launcher" -gt 1 ] && kill "-$1" -- "${2:-}$launcher"
}

# Waits for $launcher, and sets $status.
finish() {
    status=0
    wait "$launcher" || status=$?
    launcher=0
}

eventually() {
    local deadline=$((SECONDS + PATIENCE))
    until "$@"; do
        ((SECONDS < deadline)) || { echo "never came true: $*" && return 1; }
        sleep 0.05
    done
}

has_lines() {
    [ -f "$2" ] && [ "$(wc -l <"$2")" -ge "$1" ]
}

# Each line of the file is the pid of a process that has ended.
all_gone() {
    local pid
    [ -s "$1" ] || return
    while read -r pid; do
        [ ! -e "/proc/$pid" ] || grep -q '^State:.Z' "/proc/$pid/status" || return
    done <"$1"
}

same() {
    [ "$1" = "$2" ] || { printf 'expected: %s\n     got: %s\n' "$2" "$1" && return 1; }
}

mentions() {
    [[ $1 == *"$2"* ]] || { printf 'expected: ...%s...\n     got: %s\n' "$2" "$1" && return 1; }
}

# One field of the probe's lines in $output, in rank order.
field() {
    grep '^rank=' <<<"$output" | sort -t= -k2n | grep -o "\b$1=[^ ]*" | cut -d= -f2 | xargs
}

# The lines of $output, sorted and joined by "; ".
sorted() {
    sort <<<"$output" | sed -z 's/\n\(.\)/; \1/g'
}

# One value for each rank of a plan or a report.
ranks() {
    jq -r "[.ranks[] | $1 | tostring] | join(\" \")" "${2:-report.json}"
}
