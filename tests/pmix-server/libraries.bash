# Builds the program "features", or the one that PROGRAM names, against each MPI library. OPENMPI5 and MPICH5 name prefixes.

# Builds it as the file $2, for one of: openmpi4 openmpi5 mpich4 mpich5. Fails without the library.
build_features() {
    local flags=()
    case $1 in
    openmpi4) wrapper=mpicc.openmpi ;;
    mpich4) wrapper=mpicc.mpich ;;
    openmpi5) wrapper=${OPENMPI5:-OPENMPI5}/bin/mpicc ;;
    mpich5) wrapper=${MPICH5:-MPICH5}/bin/mpicc flags=("-Wl,-rpath,${MPICH5:-}/lib") ;;
    esac
    command -v "$wrapper" >/dev/null || return
    OMPI_CC=cc MPICH_CC=cc "$wrapper" -o "$2" "$SOURCE/tests/pmix-server/${PROGRAM:-features}.c" "${flags[@]}" || exit
}

# For bats: sets $FEATURES to the program for a library.
use_library() {
    FEATURES=$BATS_RUN_TMPDIR/${PROGRAM:-features}-$1
    [ -x "$FEATURES" ] || build_features "$1" "$FEATURES" || skip "needs $wrapper"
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
