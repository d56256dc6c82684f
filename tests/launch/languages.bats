#!/usr/bin/env bats
# Each MPI build and language, under rankseat and under the build's own launcher.

load ../helpers
load ../languages/libraries

LANGUAGES=$SOURCE/tests/languages

# No launcher would put rank 0 on CPU 1. The program unbinds itself, so only the hook can have put it back.
layout_held() {
    same "$(field size) $(field before) $(field cpus)" "2 2 1 0 1 0"
    same "$(ranks '.verdict, .mpi_inits, .at_finalize.stray_threads')" "corrected 1 0 corrected 1 0"
    rm report.json
}

holds() {
    local layout=(-n 2 "--cpu-bind=map_cpu:1,0" --report=report.json)
    run -0 rankseat run "${layout[@]}" "$@"
    layout_held
    run -0 preloaded "${layout[*]}" "$MPIEXEC" -n 2 "$@"
    layout_held
}

c_holds() {
    compile mpicc "$LANGUAGES/seat.c"
    holds ./program
    needs c++
    compile mpicxx -x c++ "$LANGUAGES/seat.c"
    holds ./program
}

fortran_holds() {
    needs "$FORTRAN"
    for binding in -UMODULE -DMODULE=mpi -DMODULE=mpi_f08; do
        compile mpifort "$binding" "$LANGUAGES/seat.F90"
        holds ./program
    done
}

python_holds() {
    needs_mpi4py
    holds "${PYTHON[@]}" "$LANGUAGES/seat.py"
}

sessions_hold() {
    compile mpicc -DSESSIONS "$LANGUAGES/seat.c"
    holds ./program
}

@test "Open MPI 4: C and C++" {
    choose_library openmpi4
    c_holds
}

@test "Open MPI 4: mpif.h, use mpi and mpi_f08" {
    choose_library openmpi4
    fortran_holds
}

@test "Open MPI 4: mpi4py" {
    choose_library openmpi4
    python_holds
}

@test "Open MPI 5: C and C++" {
    choose_library openmpi5
    c_holds
}

@test "Open MPI 5: mpif.h, use mpi and mpi_f08" {
    choose_library openmpi5
    fortran_holds
}

@test "Open MPI 5 is told of no process set beyond those that it counts" {
    choose_library openmpi5
    run -0 rankseat run -n 1 "${PYTHON[@]}" -c 'from mpi4py import MPI
session = MPI.Session.Init()
try: print(session.Get_nth_pset(session.Get_num_psets()))
except MPI.Exception: print("none")
session.Finalize()'
    same "$output" none
}

@test "Open MPI 5: mpi4py" {
    choose_library openmpi5
    python_holds
}

@test "Open MPI 5: sessions alone" {
    choose_library openmpi5
    sessions_hold
}

@test "MPICH 4: C and C++" {
    choose_library mpich4
    c_holds
}

@test "MPICH 4: mpif.h, use mpi and mpi_f08" {
    choose_library mpich4
    fortran_holds
}

@test "MPICH 4: mpi4py" {
    choose_library mpich4
    python_holds
}

@test "MPICH 4: sessions alone" {
    choose_library mpich4
    sessions_hold
}

@test "MPICH 5: C and C++" {
    choose_library mpich5
    c_holds
}

@test "MPICH 5: mpif.h, use mpi and mpi_f08" {
    choose_library mpich5
    fortran_holds
}

@test "MPICH 5: mpi4py" {
    choose_library mpich5
    python_holds
}

@test "MPICH 5: sessions alone" {
    choose_library mpich5
    sessions_hold
}
