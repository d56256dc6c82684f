#!/usr/bin/env bats
# Moab's story on two nodes that have their own names and /tmp. Moab's machine is neither of them.
# shellcheck disable=SC2016,SC2034,SC2153 # the jobs expand their own variables

load cluster
load ../moab/moab

setup() {
    [ -e /run/cluster/slurm.conf ] || skip "needs the cluster of tests/cluster/run"
    REMOTE_SHELL=$SOURCE/tests/cluster/remote-shell
    set_up_moab /run/work
    site Nodes=n1,n2,nowhere JobFolder=/tmp '[node n2]' CoreSpecCount=1
}

teardown() {
    tail -n 20 "${WORK:-.}"/*.e[0-9] || true
    tear_down_moab
}

states() {
    moab clusterquery | awk -f "$SOURCE/tests/moab/wiki.awk" | awk '$2 ~ /^(STATE|APROC)$/ {print $3}' | xargs
}

@test "Moab's whole story on two nodes" {
    same "$(states)" "Idle 4 Idle 3 Down 0"

    # This job keeps a core of each node, and reaches the second through PRRTE.
    submit Moab.1 <<SCRIPT
PATH=\$PATH:$OPENMPI5/bin
rankseat run sh -c 'echo \$(uname -n) \$($MY_CPUS) >>kept; echo \$\$ >>pids; exec sleep 600'
SCRIPT
    start_job Moab.1 n1,n2

    # This one has only Open MPI 4's mpirun to do so.
    submit Moab.2 TASKS=4 JNAME=mpi <<SCRIPT
#!/bin/bash
#PBS -l nodes=2:ppn=2
#PBS -v "OMPI_MCA_pml=ob1,OMPI_MCA_btl='self,vader,tcp',OMPI_MCA_mpi_yield_when_idle=1"
echo \$(uname -n) \$($MY_CPUS) \$(cat "\$PBS_NODEFILE" "\$RANKSEAT_SEATS") >surroundings
until [ -e go ]; do sleep 1; done
trap 'touch finished' EXIT
rankseat run --strict --report=report.json "$PROBE"
SCRIPT
    start_job Moab.2 n2,n2,n1,n1
    same "$(states)" "Running 1 Busy 0 Down 0"
    touch go
    eventually test -e finished
    eventually has_ended Moab.2
    same "$(job Moab.2 STATE EXITCODE TASKLIST)" "Completed 0 n2,n2,n1,n1"
    same "$(cat surroundings)" "n2 0-3 n2 n2 n1 n1 n2 0-3 - n1 4-7 -"
    run -0 cat mpi.o2
    same "$(ranks .host): $(field cpus)" "n2 n2 n1 n1: 0-1 2-3 4-5 6-7"

    eventually has_lines 2 pids
    same "$(sort kept | xargs)" "n1 0-1 n2 4-5"
    moab jobsuspend Moab.1
    same "$(job Moab.1 STATE) $(stopped pids)" "Suspended 2"
    moab jobresume Moab.1
    same "$(stopped pids)" 0
    moab jobcancel Moab.1
    eventually has_ended Moab.1
    all_gone pids
    same "$(job Moab.1 STATE EXITCODE) $(states)" "Removed -1 Idle 4 Idle 3 Down 0"
    for node in n1 n2; do same "$(on_node "$node" "find /tmp -name 'rankseat-job.*'")" ""; done

    site KeepFinished=0
    same "$(moab workloadquery)" ""
}
