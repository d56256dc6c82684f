# The guest has two sockets, each with a NUMA node and four cores of two threads: CPUs 0-7 and 8-15.

# Emulation is slow.
export PATIENCE=200
load ../helpers

setup() {
    [ "$(uname -n) $(nproc)" = "guest 16" ] || skip "needs the guest of docs/testing.md"
    enter_empty_folder
    # Probing for network cards takes most of a job's time.
    export OMPI_MCA_pml=ob1 OMPI_MCA_btl=self,vader OMPI_MCA_mpi_yield_when_idle=1
}
