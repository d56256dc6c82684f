#!/usr/bin/env bats
# MPI_Comm_spawn with real libraries. tests/launcher/universe.c has the seats on larger machines.
# shellcheck disable=SC2016,SC2317,SC2154 # ranks expand their own variables; checks are called by name

load ../helpers
load ../languages/libraries
load ../pmix-server/libraries

export PROGRAM=spawner
SPAWNING="openmpi4 openmpi5 mpich5"

# of ROLE FIELD: that field of the parents' or the children's lines in $output, in rank order.
of() {
    grep "^$1=" <<<"$output" | sort -t= -k2n | sed -n "s/.* $2=\([^ ]*\).*/\1/p" | xargs
}

@test "a child takes the core that its parent does not need, and is reported" {
    check() {
        run -0 --separate-stderr rankseat run -n 1 --report=report.json "$FEATURES" 1
        same "$(of parent universe) $(of parent sum); $(of child cpus) $(of child sum); $stderr" "2 2; 1 2; "
        same "$(jq -r '.spawns[] | "\(.spawn) \(.ranks[] | "\(.cpus) \(.actual.cpus) \(.verdict) \(.mpi_inits)")"' report.json)" \
            "1 1 1 ok 1"
    }
    under_each "$SPAWNING" check
}

@test "several programs, their arguments and folder, and a child that spawns" {
    mkdir inner
    check() {
        run -0 --separate-stderr rankseat run -n 2 "$FEATURES" wdir="$PWD/inner" 1 self $'a b=c\nd' + 1 self spawn
        mentions "$output" "folder=$PWD/inner argument=a b=c"$'\nd\n'
        mentions "$output" "argument=grandchild"
        output=$(grep -v grandchild <<<"$output")
        same "$(of child app); $(of child size); $(of child sum); $(of child cpus)" "0 1; 2 2; 4 4; 0-1 0-1"
        same "$stderr" "rankseat: warning: spawned ranks that find no vacant seat share the job's CPUs; \
--universe N holds seats for them"
    }
    under_each "$SPAWNING" check
}

@test "a child that ends before MPI_Init fails the call in every parent, and the job goes on" {
    check() {
        run -0 rankseat run -n 2 "$FEATURES" 1 + 1 false
        same "$(of parent sum)" "0 0"
        mentions "$output" "spawn 1 fails: its rank 1 (false) exited with status 1 before MPI_Init"
    }
    under_each "$SPAWNING" check
}

@test "a missing program or another host fails the call by name" {
    use_library mpich5
    run -0 rankseat run -n 1 "$FEATURES" 1 ./absent
    mentions "$output" "spawn 1 fails: cannot run ./absent: not found"
    run -0 rankseat run -n 1 "$FEATURES" host=elsewhere 1
    mentions "$output" 'the info key "host" names elsewhere, but ranks are spawned only on'
    same "$(of parent sum)" 0
}

@test "info keys are followed or named" {
    use_library mpich5
    mkdir tools
    ln -s "$FEATURES" tools/tool
    run -0 rankseat run -n 1 "$FEATURES" host=localhost path="$PWD/tools" bind_to=none colour=red 1 tool
    same "$(of child cpus)" 0-1
    mentions "$output" "warning: a spawn's info key \"colour\" has no effect"
}

@test "a child's crash or abort ends the job" {
    use_library openmpi4
    run -137 rankseat run -n 1 "$FEATURES" 1 self crash
    mentions "$output" "rank 0 of spawn 1 on $(hostname) was killed by signal 9"
    run -7 rankseat run -n 1 "$FEATURES" 1 self abort
    mentions "$output" "rank 0 of spawn 1 on $(hostname) called MPI_Abort with code 7"
}

@test "a child is in the ledger while it lives, and is labelled" {
    use_library mpich5
    start -n 1 --label "$FEATURES" 1 self stay
    eventually has_lines 2 out
    same "$(rankseat ps --format json | jq -r '[.launches[].hosts[0].cpus] | sort | join(" ")')" "0 1"
    run -125 rankseat run -n 1 --when-busy fail true
    touch go
    finish
    same "$status $(cut -d' ' -f1,2 out | sort | xargs)" "0 0: parent=0 1.0: child=0"
    same "$(rankseat ps --format json | jq '.launches | length')" 0
}

@test "--universe holds the children's seats from the start" {
    use_library mpich5
    start -n 1 --universe 2 sh -c 'echo ready; until [ -e go ]; do sleep 0.05; done; exec "$0" 1' "$FEATURES"
    eventually has_lines 1 out
    run -125 rankseat run -n 1 --when-busy fail true
    touch go
    finish
    output=$(<out)
    same "$status $(of parent universe) $(of parent cpus) $(of child cpus)" "0 2 0 1"
}

@test "the universe leaves out what another launch holds, and children keep off it" {
    use_library mpich5
    start -n 1 --cpu-bind=map_cpu:1 sh -c 'echo ready; exec sleep 100'
    eventually has_lines 1 out
    run -0 rankseat run -n 1 "$FEATURES" 1
    same "$(of parent universe) $(of child cpus)" "1 0"
    mentions "$output" "share the job's CPUs"
}

@test "-usize is the universe's size, whatever the seats" {
    use_library mpich5
    run -0 rankseat mpirun -usize 17 -n 1 "$FEATURES"
    same "$(of parent universe)" 17
}

@test "spawns in a row leave no folder or seat" {
    export ROUNDS=4
    # Waits until the child is gone, and counts the files of the ledger.
    export AFTER_ROUND='while ls -d "$PMIX_SERVER_TMPDIR"/spawn.* >/dev/null 2>&1; do sleep 0.02; done
        ls "$RANKSEAT_RUNTIME_DIR" | wc -l >>records'
    check() {
        rm -f records
        run -0 --separate-stderr rankseat run -n 1 "$FEATURES" 1
        same "$(of parent sum) $(sort -u records | wc -l) $stderr" "2 1 "
    }
    under_each "openmpi4 mpich5" check
}

@test "under an engine, --universe is refused and a spawn gets a warning" {
    use_library openmpi4
    export XDG_CACHE_HOME=$PWD
    run -125 rankseat run --engine prrte -n 1 --universe 2 "$FEATURES"
    mentions "$output" "--universe holds seats only for a job on this machine"
    # prterun refuses the spawn, and may end the job before the warning is out.
    needs orterun
    run rankseat run --engine prrte -n 1 "$FEATURES" 1
    mentions "$output" "MPI_Comm_spawn is left to the engine"
}

@test "a PMIx client spawns a program that is no client" {
    run -0 rankseat run -n 1 "$BUILD/tests/pmix-server/client" spawn
    same "$(sorted)" "1.0 yes 1; spawn=done suffix=@1"
}

@test "a default MPIPoolExecutor has a worker on the spare core" {
    local library
    for library in $SPAWNING; do
        choose_library "$library"
        needs_mpi4py
        unset OMPI_MCA_pml OMPI_MCA_btl
        run -0 rankseat run -n 1 "${PYTHON[@]}" -B "$SOURCE/tests/pmix-server/pool.py"
        same "$library: $output" "$library: 1"
    done
}

@test "an MPICH program that was started alone spawns through our mpiexec" {
    use_library mpich5
    mkdir links
    ln -s "$RANKSEAT" links/mpiexec
    export PATH=$PWD/links:$PATH UCX_MEM_EVENTS=no
    run -0 within_time "$FEATURES" 1
    same "$(of parent sum) $(of child sum) $(of parent universe)" "2 2 2"
    run -143 within_time "$FEATURES" 1 self crash
    mentions "$output" "rank 0 of spawn 1 on $(hostname) was killed by signal 9"
}

@test "a Python that has started Open MPI 4 can launch a job" {
    choose_library openmpi4
    needs_mpi4py
    run -0 within_time "${PYTHON[@]}" -c 'import subprocess, sys; from mpi4py import MPI
subprocess.run(sys.argv[1:], check=True)' "$RANKSEAT" mpirun -n 2 "$PROBE"
    same "$(field size)" "2 2"
}
