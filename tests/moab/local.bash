# For Moab's tests on this machine, where a job has at most CPUs 0 and 1.
load ../helpers
load ../moab/moab

setup() {
    use_two_cpus
    set_up_moab /tmp
    [ "$(node "$HERE" CPROC)" = 2 ] || skip "needs CPUs 0 and 1 to be two cores"
}

teardown() {
    tear_down_moab
}
