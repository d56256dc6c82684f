#!/usr/bin/env bats
# Moab's story on two nodes. Each has a host name and a socket of its own; Moab's machine is neither.
# shellcheck disable=SC2016,SC2153 # the jobs expand their own variables

load guest
load ../moab/moab

setup() {
    [ "$(uname -n) $(nproc)" = "guest 16" ] || skip "needs the guest of docs/testing.md"
    set_up_moab /tmp
    local node cpus=(0-7 8-15)
    for node in 1 2; do
        touch "hosts/n$node.uts"
        unshare "--uts=hosts/n$node.uts" hostname "n$node"
        echo "enter='nsenter --uts=$WORK/hosts/n$node.uts taskset -c ${cpus[node - 1]}'" >"hosts/n$node"
    done
    echo 'exit 255' >hosts/n3
    site 'Nodes=n[1-3]' Grace=1 '[node n2]' CoreSpecCount=1
}

teardown() {
    umount "$WORK"/hosts/*.uts
    tear_down_moab
}

states() {
    moab clusterquery | awk -f "$SOURCE/tests/moab/wiki.awk" | awk '$2 ~ /^(STATE|APROC)$/ {print $3}' | xargs
}

@test "the whole story on two nodes" {
    same "$(states)" "Idle 4 Idle 3 Down 0"

    # The first job takes a core of each node, and has a process on each.
    submit Moab.1 <<SCRIPT
stay='echo \$\$ >>$WORK/pids; exec sleep 600'
$SOURCE/tests/moab/remote-shell $WORK/hosts n2 "env PBS_JOBCOOKIE=\$PBS_JOBCOOKIE setsid -f sh -c '\$stay'"
eval "\$stay"
SCRIPT
    start_job Moab.1 n1,n2
    submit Moab.2 TASKS=4 JNAME=mpi <<SCRIPT
#!/bin/bash
#PBS -l nodes=2:ppn=2
#PBS -v OMPI_MCA_pml=ob1,OMPI_MCA_btl=^openib,OMPI_MCA_mpi_yield_when_idle=1
echo \$(uname -n) \$($MY_CPUS) \$(cat "\$PBS_NODEFILE" "\$RANKSEAT_SEATS") >surroundings
until [ -e go ]; do sleep 0.2; done
rankseat run --strict --hosts n2 "$PROBE"
SCRIPT
    start_job Moab.2 n2,n2,n1,n1
    same "$(states)" "Running 1 Busy 0 Down 0"
    touch go
    eventually has_ended Moab.2
    cat mpi.e2
    same "$(job Moab.2 STATE EXITCODE TASKLIST)" "Completed 0 n2,n2,n1,n1"
    same "$(cat surroundings)" "n2 10-13 n2 n2 n1 n1 n2 10-13 - n1 2-5 -"
    run -0 cat mpi.o2
    same "$(field cpus)" "10-11 12-13"

    eventually has_lines 2 pids
    moab jobsuspend Moab.1
    same "$(job Moab.1 STATE) $(stopped pids)" "Suspended 2"
    moab jobcancel Moab.1
    eventually all_gone pids
    eventually no_job_folders
    same "$(job Moab.1 STATE EXITCODE) $(states)" "Removed -1 Idle 4 Idle 3 Down 0"
    site KeepFinished=0
    same "$(moab workloadquery)" ""
}
