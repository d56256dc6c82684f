#!/usr/bin/env bats
# The shell examples of the README and the recipes, run as they are written.
# shellcheck disable=SC2016 # the ranks expand their own variables

load guest

# Runs a page's shell blocks, which must have so many lines, on the guest with two GPUs described.
run_examples() {
    mkdir bin
    ln -s "$RANKSEAT" bin/rankseat
    ln -s "$(command -v mpirun.openmpi)" bin/mpirun
    printf '#!/bin/sh\necho "ran $RANKSEAT_CPUS"\n' | tee manager worker >app
    chmod +x app manager worker
    printf 'GPU0=vendor=nvidia cpus=0-7\nGPU1=vendor=nvidia cpus=8-15\n' >site.conf
    shell_blocks <"$SOURCE/$1" | grep -v '^\./quickstart\|^make ' >examples
    has_lines "$2" examples
    PATH=$PWD/bin:$PATH RANKSEAT_CONFIG=site.conf OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 \
        run -0 within_time bash -ex examples
}

# bats test_tags=slow
@test "the README's examples" {
    run_examples README.md 8
}

@test "the recipes" {
    run_examples docs/recipes.md 15
    same "$(grep -c '^ran ' <<<"$output")" 32
}
