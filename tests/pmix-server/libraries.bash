# Builds the program "features" against each MPI library. OPENMPI5 and MPICH5 name prefixes.

# Sets $FEATURES to the program for one of: openmpi4 openmpi5 mpich4 mpich5.
use_library() {
    local wrapper flags=()
    case $1 in
    openmpi4) wrapper=mpicc.openmpi ;;
    mpich4) wrapper=mpicc.mpich ;;
    openmpi5) wrapper=${OPENMPI5:-OPENMPI5}/bin/mpicc ;;
    mpich5) wrapper=${MPICH5:-MPICH5}/bin/mpicc flags=("-Wl,-rpath,${MPICH5:-}/lib") ;;
    esac
    command -v "$wrapper" >/dev/null || skip "needs $wrapper"
    FEATURES=$BATS_RUN_TMPDIR/features-$1
    [ -x "$FEATURES" ] ||
        OMPI_CC=cc MPICH_CC=cc "$wrapper" -o "$FEATURES" "$SOURCE/tests/pmix-server/features.c" "${flags[@]}"
}

# Runs a command once for each library in a list.
under_each() {
    local library
    for library in $1; do
        echo "with $library"
        use_library "$library"
        "${@:2}"
    done
}
