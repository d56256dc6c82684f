#!/usr/bin/env bats
# Moab's verbs where init has made no session, as in some containers.
# shellcheck disable=SC2016 # the job's processes expand their own variables

load guest
load ../moab/moab

teardown() {
    tear_down_moab
}

@test "cancel reaches a process of the job that is in session 0, with the kernel's threads" {
    set_up_moab /tmp
    site Grace=0
    start_spreading Moab.1
    (PBS_JOBCOOKIE=$(cat cookie) sh -c 'echo $$ >>pids; exec sleep 600' 3>&- &)
    eventually has_lines 5 pids
    same "$(cut -d ' ' -f 6 "/proc/$(tail -n 1 pids)/stat")" 0
    moab jobcancel Moab.1
    all_gone pids
}
