#!/usr/bin/env bats
# What the relocatable tarball promises beyond any installation. PREFIX names where it is unpacked,
# and OLD_GLIBC a conda environment with patchelf and the sysroot of glibc 2.28.
# shellcheck disable=SC2016,SC2030,SC2031 # the ranks expand their own variables, and a test sets its own

load ../helpers

RANKSEAT=${PREFIX:?expected the unpacked tarball}/bin/rankseat
BUNDLED=$PREFIX/lib/rankseat
HELLO=$BATS_FILE_TMPDIR/hello
GLIBC='^(libc|libm|libdl|librt|libutil|libpthread|libresolv|ld-linux.*)\.so'
export OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1

setup_file() {
    mpicc.openmpi -o "$HELLO" "$PREFIX/share/doc/rankseat/examples/mpi/hello.c"
}

binaries() {
    find "$PREFIX" -type f -exec grep -lzP '\A\x7fELF' {} +
}

needed_by() {
    objdump -p "$@" | awk '$1 == "NEEDED" { print $2 }' | sort -u
}

# The file lists what the dynamic loader has started in the processes that LD_DEBUG reached.
libraries_started() {
    sed -n 's/.*calling init: //p' "$@" | xargs -d '\n' realpath | sort -u
}

@test "no file needs a symbol from after glibc 2.28" {
    binaries | xargs -d '\n' objdump -p | grep -oP '\bGLIBC_\K\w[\w.]*' >versions
    has_lines 10 versions
    same "$({ cat versions && echo 2.28; } | sort -V | tail -n 1)" 2.28
}

@test "the launcher runs a job on glibc 2.28 itself" {
    glibc=$(echo "${OLD_GLIBC:?}"/*/sysroot/lib64)
    cp -a "$PREFIX" copy
    RANKSEAT=$PWD/copy/bin/rankseat
    "$OLD_GLIBC/bin/patchelf" --set-interpreter "$glibc/ld-2.28.so" "$RANKSEAT"
    "$OLD_GLIBC/bin/patchelf" --force-rpath --add-rpath "$glibc" "$RANKSEAT"
    run -0 rankseat run -n 2 -O --strict sh -c 'grep -m 1 /libc- "/proc/$PPID/maps" && exec "$0"' "$HELLO"
    mentions "$output" libc-2.28.so
    mentions "$output" "2 ranks, whose numbers add up to 1"
}

@test "all libraries but glibc come from the tarball, whatever LD_LIBRARY_PATH offers" {
    mkdir modules
    for library in "$BUNDLED"/*.so*; do echo broken >"modules/${library##*/}"; done
    for file in $(binaries); do
        LD_LIBRARY_PATH=$PWD/modules ldd "$file"
    done >loaded
    mentions "$(cat loaded)" libpmix.so
    same "$(awk '$2 == "=>" { print $1, $3 }' loaded | grep -Ev "$GLIBC" | grep -vF " $PREFIX/")" ""
}

@test "what runs inside the ranks needs glibc alone, and names no folder" {
    same "$(needed_by "$PREFIX"/lib/*.so* | grep -Ev "$GLIBC")" ""
    same "$(objdump -p "$PREFIX"/lib/*.so* | grep -E 'RPATH|RUNPATH')" ""
}

@test "a rank loads the shim and nothing else of the tarball's, and no other variable names it" {
    LD_LIBRARY_PATH=$PREFIX/lib run -0 rankseat run -n 2 -O --report \
        sh -c 'env >env.$RANKSEAT_RANK; LD_DEBUG=libs LD_DEBUG_OUTPUT=loader exec "$0"' "$HELLO"
    mentions "$output" "2 ranks, whose numbers add up to 1"
    mentions "$(libraries_started loader.*)" libpmix.so
    same "$(libraries_started loader.* | grep -F "$PREFIX/")" "$PREFIX/lib/librankseat-shim.so"
    same "$(grep -F "$PREFIX/" env.0 | grep -v '^_=' | sort | xargs)" \
        "LD_LIBRARY_PATH=$PREFIX/lib LD_PRELOAD=$PREFIX/lib/librankseat-shim.so"
}

@test "doctor passes with no compiler, and its probe gives the MPI library none of the tarball's" {
    run -0 within_time env PATH=/nonexistent "$RANKSEAT" doctor
    mentions "$output" "mpi      held"
    same "$(objdump -p "$PREFIX/libexec/rankseat/rankseat-probe" | grep -E 'RPATH|RUNPATH')" ""
    same "$(needed_by "$PREFIX/libexec/rankseat/rankseat-probe" | grep -Ev "$GLIBC")" ""
}

@test "libpmix loads its own plugin, though a module has set PMIX_PREFIX" {
    PMIX_PREFIX=/usr LD_DEBUG=libs LD_DEBUG_OUTPUT=loader \
        run -0 rankseat run -n 2 -O env -u PMIX_PREFIX -u LD_DEBUG "$HELLO"
    same "$output" "2 ranks, whose numbers add up to 1"
    mentions "$(libraries_started loader.*)" "$BUNDLED/pmix/lib/pmix/pmix_mca_pcompress_zlib.so"
}

@test "so it does as the client of a launcher that speaks only PMIx" {
    run -0 within_time mpirun.openmpi -n 2 --oversubscribe env -u OMPI_COMM_WORLD_RANK \
        LD_DEBUG=libs LD_DEBUG_OUTPUT=loader "$RANKSEAT" exec --cpu-bind=map_cpu:1,0 sh -c 'echo "$RANKSEAT_RANK" $(eval "$MY_CPUS")'
    same "$(sorted)" "0 1; 1 0"
    mentions "$(libraries_started loader.*)" "$BUNDLED/pmix/lib/pmix/pmix_mca_pcompress_zlib.so"
}

@test "libpmix finds the text of its messages" {
    PMIX_MCA_gds=absent run -125 rankseat run -n 1 true
    mentions "$output" "A requested component was not found"
}

@test "each bundled library has its licence" {
    cd "$PREFIX/share/doc/rankseat/licences"
    same "$(cut -f 1 libraries.tsv | sort)" "$(find "$BUNDLED" -maxdepth 1 -type f -printf '%f\n' | sort)"
    while IFS=$'\t' read -r _ package licence; do
        [ "$licence" = blessing ] || grep -rqi --exclude-dir=recipe copyright "${package% *}"
    done <libraries.tsv
}

@test "a copy reads its own site file, and keeps its own store for Moab" {
    cp -a "$PREFIX" copy
    echo CpuSpecList=0 >copy/etc/rankseat.conf
    RANKSEAT=$PWD/copy/bin/rankseat
    rankseat plan -n 1 --topology 'core:4 pu:1' --format json >plan.json
    same "$(ranks .cpus plan.json)" 1-3
    run -0 rankseat moab workload-query
    [ -s copy/var/lib/rankseat/moab/store.db ]
}

@test "pkg-config names the place where the tarball is" {
    same "$(realpath "$(PKG_CONFIG_PATH=$PREFIX/lib/pkgconfig pkg-config --variable=shim rankseat)")" \
        "$PREFIX/lib/librankseat-shim.so"
}
