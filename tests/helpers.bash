# Shared by the bats files. BUILD names the build folder.
# shellcheck disable=SC2034,SC2154 # variables for the tests, and those that bats sets

bats_require_minimum_version 1.5.0

SOURCE=${BATS_TEST_DIRNAME%/tests/*}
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
    # Noting each line of each .bash file is a third of a small test's time. "bats --trace" keeps it.
    ((${BATS_TRACE_LEVEL:-0} > 0)) || trap '[[ $BASH_SOURCE == *.bash ]] || bats_debug_trap "$BASH_SOURCE"' DEBUG
    cd "$BATS_TEST_TMPDIR" || return
    export RANKSEAT_RUNTIME_DIR=$BATS_TEST_TMPDIR/ledger
    unset RANKSEAT_{BOOKING,CONFIG,SEATS} {CUDA,HIP,ROCR}_VISIBLE_DEVICES
    unset "${!LSB_@}" "${!PBS_@}" "${!SLURM_@}" "${!SRUN_@}" "${!OMP_@}" "${!FLUX_@}" "${!PALS_@}" PE_HOSTFILE
    # A test's own make must not look for the outer one's job server, whose descriptors bats reuses.
    unset MAKEFLAGS MFLAGS
}

# The tests were written for CPUs 0 and 1, and see no others.
use_two_cpus() {
    [[ $(taskset -pc 0,1 $$) == *": 0,1" ]] || skip "needs CPUs 0 and 1"
}

setup() {
    enter_empty_folder
    use_two_cpus
}

teardown() {
    if [ "$launcher" -gt 1 ]; then
        kill -KILL "$launcher" 2>/dev/null || true
    fi
}

needs() {
    command -v "$1" >/dev/null || skip "needs $1"
}

needs_shared() {
    [ -d "$SOURCE/../shared" ] || skip "needs ../shared"
}

needs_descriptors() {
    [ "$(ulimit -Hn)" -ge "$1" ] || skip "needs a hard limit of $1 descriptors"
}

# sized USUAL FULL: prints the size of a stress test. CI sets FULL_SIZE.
sized() {
    if [ "${FULL_SIZE:-}" ]; then echo "$2"; else echo "$1"; fi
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
    # At once, so that nobody takes an earlier launch's output for this one's.
    [ ! -f out ] || : >out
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

# Unlike same "$(COMMAND)" "", this fails when the command does.
prints_nothing() {
    local printed
    printed=$("$@") && same "$printed" ""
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

# The commands in the shell examples of a page of the manual, which is the input.
shell_blocks() {
    # shellcheck disable=SC2016
    sed -n '/^```sh$/,/^```$/{/^```/!p}'
}
