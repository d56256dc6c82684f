#!/usr/bin/env bats
# The real PyTorch and JAX, on CPUs. They are too large for CI: see docs/testing.md.

load ../helpers
load ../languages/libraries

BIN=${FRAMEWORKS:-FRAMEWORKS}/bin

# all_reduce FRAMEWORK OPTIONS...: on swapped CPUs.
all_reduce() {
    rankseat run -n 2 --cpu-bind=map_cpu:1,0 --framework "$@" "$BIN/python" "$BATS_TEST_DIRNAME/$1_sum.py"
}

adds_up() {
    same "$(field sum) / $(field cpus)" "3 3 / 1 0"
}

two_at_once() {
    all_reduce "$1" >first 3>&- &
    run -0 all_reduce "$1"
    wait $!
    adds_up
    output=$(cat first)
    adds_up
}

@test "two PyTorch jobs run at once, each rank in its seat" {
    needs "$BIN/torchrun"
    two_at_once torch
    same "$(field loader) / $(field threads)" "1 0 / 1 1"
}

@test "two JAX jobs run at once, each rank in its seat" {
    needs "$BIN/python"
    two_at_once jax
}

@test "a data loader may use the whole seat" {
    needs "$BIN/torchrun"
    run -0 rankseat run -n 1 --framework torch "$BIN/python" "$BATS_TEST_DIRNAME/torch_sum.py"
    same "$(field cpus) $(field loader)" "0,1 0,1"
}

@test "both run through an engine" {
    needs "${OPENMPI5:-OPENMPI5}/bin/prterun"
    for framework in torch jax; do
        XDG_CACHE_HOME=$PWD PATH=$PATH:$OPENMPI5/bin run -0 all_reduce "$framework" --engine prrte
        adds_up
    done
}

@test "exec and the preload seat the workers of torchrun" {
    needs "$BIN/torchrun"
    local torchrun=("$BIN/torchrun" --standalone --local-addr=127.0.0.1 --nproc-per-node=2) script=$BATS_TEST_DIRNAME/torch_sum.py
    run -0 within_time "${torchrun[@]}" --no-python "$RANKSEAT" exec --cpu-bind=map_cpu:1,0 --report=report.json "$BIN/python" "$script"
    adds_up
    same "$(ranks .actual.cpus)" "1 0"
    run -0 preloaded '--cpu-bind=map_cpu:1,0 --strict' "${torchrun[@]}" "$script"
    adds_up
}
