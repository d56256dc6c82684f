# For tests that tests/cluster/run or run-current starts.
# shellcheck disable=SC2034,SC2154 # variables for the tests, and those that bats sets

# Emulation is slow.
export PATIENCE=150
load "${BASH_SOURCE[0]%/*}/../helpers"

setup() {
    [ -e /run/cluster/slurm.conf ] || skip "needs the cluster of tests/cluster/run"
    enter_empty_folder
    unset TMPDIR
    export SLURM_CONF=/run/cluster/slurm.conf XDG_CACHE_HOME=$BATS_RUN_TMPDIR/cache
    export RANKSEAT_CONFIG=$BATS_TEST_TMPDIR/site.conf
    echo "RemoteShell=$SOURCE/tests/cluster/remote-shell" >"$RANKSEAT_CONFIG"
    export OMPI_MCA_pml=ob1 OMPI_MCA_btl=self,vader,tcp OMPI_MCA_mpi_yield_when_idle=1
}

teardown() {
    if [ "$launcher" -gt 1 ]; then
        kill -KILL "$launcher" 2>/dev/null || true
    fi
    [ -z "${SLURM_JOB_ID:-}" ] || scancel "$SLURM_JOB_ID"
}

# Takes salloc's options, and leaves this shell as a script in that job would find itself.
allocate() {
    local job
    job=$(within_time salloc --no-shell "$@" 2>&1 | sed -n 's/.*Granted job allocation //p')
    export SLURM_JOB_ID=${job:?} SLURM_JOB_NODELIST SLURM_JOB_NUM_NODES
    read -r SLURM_JOB_NODELIST SLURM_JOB_NUM_NODES < <(squeue --noheader --job="$job" --format='%N %D')
}

# Sets HOSTS to the options that lead to all three nodes through an engine.
use_engine() {
    HOSTS=(--hosts 'n[1-3]')
    case $1 in
    slurm) allocate --nodes=3 --exclusive && HOSTS=() ;;
    open-mpi-4) PATH=${PATH%:"$OPENMPI5/bin"} ;;
    esac
}

# The nodes of run-current share their files.
on_node() {
    if [ -d "/run/cluster/$1" ]; then
        within_time "$SOURCE/tests/cluster/remote-shell" "$@"
    else
        sh -c "${*:2}"
    fi
}
