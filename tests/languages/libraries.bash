# The four MPI builds. OPENMPI5 and MPICH5 name the prefixes of the newer two.
# shellcheck disable=SC2034 # variables for the tests

SHIM=$BUILD/.libs/librankseat-shim.so
export OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1
export PRTE_ALLOW_RUN_AS_ROOT=1 PRTE_ALLOW_RUN_AS_ROOT_CONFIRM=1

# Sets TOOL (a pattern for its wrappers' names), MPIEXEC, PYTHON and FORTRAN.
choose_library() {
    LINK=() FORTRAN=gfortran
    case $1 in
    openmpi4) TOOL=%s.openmpi PYTHON=(/usr/bin/python3) ;;
    openmpi5) TOOL=${OPENMPI5:-OPENMPI5}/bin/%s PYTHON=("${OPENMPI5:-}/bin/python") ;;
    # Debian builds mpi4py for Open MPI alone, but one for MPICH 5 has the same ABI.
    mpich4) TOOL=%s.mpich PYTHON=(env MPI4PY_LIBMPI=libmpich.so.12 "${MPICH5:-}/bin/python") ;;
    mpich5) TOOL=${MPICH5:-MPICH5}/bin/%s PYTHON=("${MPICH5:-}/bin/python") LINK=("-Wl,-rpath,${MPICH5:-}/lib") ;;
    esac
    # Its modules are in the format of a newer compiler, which comes with it.
    [ "$1" != mpich5 ] || FORTRAN=${MPICH5:-}/bin/gfortran
    MPIEXEC=${TOOL/\%s/mpiexec}
    needs "$MPIEXEC"
    # Probing for networks is most of a job's time under these libraries' own launchers.
    export OMPI_MCA_pml=ob1 OMPI_MCA_btl=^tcp,ofi,uct,openib
}

needs_mpi4py() {
    "${PYTHON[@]}" -c 'import mpi4py' || skip "needs mpi4py"
}

# compile WRAPPER ARGUMENTS...: makes ./program
compile() {
    OMPI_CC=cc OMPI_CXX=c++ OMPI_FC=$FORTRAN MPICH_CC=cc MPICH_CXX=c++ MPICH_FC=$FORTRAN \
        "${TOOL/\%s/$1}" -o program "${@:2}" "${LINK[@]}"
}

# preloaded OPTIONS LAUNCHER ARGUMENTS...
preloaded() {
    within_time env LD_PRELOAD="$SHIM" RANKSEAT_OPTIONS="$1" "${@:2}"
}
