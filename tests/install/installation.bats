#!/usr/bin/env bats
# An installation as its users meet it. PREFIX names it; nothing here uses a build folder.
# shellcheck disable=SC2016 # the ranks expand their own variables

load ../helpers

# shellcheck disable=SC2034 # for the helpers
RANKSEAT=${PREFIX:?expected the prefix of an installation}/bin/rankseat
LIBRARIES=$(dirname "$(find "$PREFIX"/lib* -maxdepth 2 -name librankseat.so)")
LINKS=$PREFIX/libexec/rankseat
MANUAL=$PREFIX/share/doc/rankseat
EXAMPLES=$MANUAL/examples
WHERE=$BATS_FILE_TMPDIR/where
export OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1

setup_file() {
    mpicc.openmpi -fopenmp -o "$WHERE" "$EXAMPLES/mpi/where.c"
}

package() {
    PKG_CONFIG_PATH=$LIBRARIES/pkgconfig pkg-config --define-variable=prefix="$PREFIX" "$@" rankseat
}

# The CPUs that the kernel gave each rank of "where", from $output.
seats() {
    sort <<<"$output" | sed -n 's/^rank . of 2 .*thread 0: CPUs \([^ ]*\), .*/\1/p' | xargs
}

exports() {
    nm -D --defined-only --format=just-symbols "$LIBRARIES/$1" | sort
}

@test "run --report runs an MPI job, with this installation's shim in its ranks" {
    run -0 rankseat run -n 2 --cpu-bind=map_cpu:1,0 --report sh -c 'echo "$LD_PRELOAD"; exec "$0"' "$WHERE"
    same "$(seats)" "1 0"
    same "$(grep -c '|.* ok$' <<<"$output")" 2
    mentions "$output" "$LIBRARIES/librankseat-shim.so"
}

@test "doctor passes, with this installation's probe" {
    rankseat doctor --format json >doctor.json
    same "$(jq -r '.checks[] | select(.name == "shim").result' doctor.json)" held
    mentions "$(jq -r '.launches[0].command' doctor.json)" "$LINKS/rankseat-probe"
}

@test "each link launches in its tool's dialect" {
    printf 'rank %d=localhost slot=%d\n' 0 1 1 0 >ranks
    printf 'cpu_index_using: physical\n' >job.erf
    printf 'rank: %d : {host: 1; cpu: {%d}}\n' 0 1 1 0 >>job.erf
    for line in 'srun -n 2 --cpu-bind=map_cpu:1,0' 'jsrun --erf_input job.erf' \
        'mpirun --use-hwthread-cpus --rankfile ranks' 'mpiexec --use-hwthread-cpus --rankfile ranks'; do
        read -ra words <<<"$line"
        run -0 within_time "$LINKS/${words[0]}" "${words[@]:1}" "$WHERE"
        same "${words[0]}: $(seats)" "${words[0]}: 1 0"
    done
}

@test "the preloaded shim seats the ranks of Open MPI's mpirun" {
    run -0 within_time mpirun.openmpi -n 2 --oversubscribe --bind-to none -x LD_PRELOAD="$(package --variable=shim)" \
        -x RANKSEAT_OPTIONS=--cpu-bind=map_cpu:1,0 "$WHERE"
    same "$(seats)" "1 0"
}

@test "Moab's configuration names this installation's verbs, which answer" {
    export RANKSEAT_STATE_DIR=$PWD/state
    rankseat moab config | sed -n 's|.*URL=exec://||p' >verbs
    same "$(sort verbs)" "$(find "$LINKS/moab" -xtype f -executable | sort)"
    run -0 within_time "$(grep cluster-query verbs)"
    mentions "$output" "STATE=Idle"
}

@test "a C program builds through pkg-config, and learns its seat" {
    read -ra flags <<<"$(package --cflags --libs)"
    mpicc.openmpi -o split "$EXAMPLES/mpi/split.c" "${flags[@]}" -Wl,-rpath,"$(package --variable=libdir)"
    mentions "$(ldd split)" "librankseat.so.0 => $LIBRARIES/"
    run -0 rankseat run -n 2 -O --cpu-bind=map_cpu:0 ./split
    mentions "$output" "NUMA node 0 on $(uname -n | cut -d. -f1): ranks 0 1"
}

@test "a Fortran program builds through pkg-config, and learns its seat" {
    command -v gfortran >/dev/null || skip "needs gfortran"
    read -ra flags <<<"$(package --libs)"
    gfortran -o seat "$(package --variable=fortran_module)" "$EXAMPLES/fortran/seat.f90" "${flags[@]}"
    LD_LIBRARY_PATH=$LIBRARIES run -0 rankseat run -n 2 --cpu-bind=map_cpu:1,0 ./seat
    mentions "$output" "rank 1 of 2: CPUs 0, beside rank 0 on CPUs 1"
}

@test "the library exports its header's functions alone, and the shim its hooks" {
    same "$(exports librankseat.so.0)" "$(cc -E -P "$PREFIX/include/rankseat.h" | grep -oP 'rankseat_\w+(?=\()' | sort)"
    mentions "$(exports librankseat-shim.so)" MPI_Init
    same "$(exports librankseat-shim.so | grep -Eiv '^(P?MPI_|__asan_default|ucs_config_parse_config_files$)')" ""
}

@test "the pages that the man pages and the manual send readers to are installed" {
    zgrep -hoP '/doc/rankseat/\K[\w.]*\w' "$PREFIX"/share/man/man[15]/rankseat* >pages
    has_lines 5 pages
    grep -hoP '\]\(\K[\w-]+\.(md|svg)' "$MANUAL"/*.md >>pages
    (cd "$MANUAL" && xargs ls) <pages >/dev/null
}

@test "both shells' completions are installed" {
    grep -q '^complete .*rankseat' "$PREFIX/share/bash-completion/completions/rankseat"
    grep -q '^#compdef rankseat' "$PREFIX"/share/zsh/*/_rankseat
}
