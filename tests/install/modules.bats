#!/usr/bin/env bats
# The module files of the installation that PREFIX names, under both module systems.
# MODULECMD and LMOD_CMD name their programs.

load ../helpers

MODULES=${PREFIX:?expected the prefix of an installation}/share/modulefiles

# loads_with COMMAND...: the one that the shell's function "module" evaluates.
loads_with() {
    PATH=/usr/bin:/bin
    local before=$PATH
    # As a site does.
    mkdir -p site/rankseat-links
    ln -s "$MODULES"/rankseat-links/* site/rankseat-links
    export MODULEPATH=$PWD/site:$MODULES HOME=$PWD
    unset LD_LIBRARY_PATH

    eval "$("$@" load rankseat)"
    same "$PATH" "$PREFIX/bin:$before"
    [ -e "${PKG_CONFIG_PATH%%:*}/rankseat.pc" ]
    compgen -G "${MANPATH%%:*}/man1/rankseat.1*"
    same "${LD_LIBRARY_PATH:-}" ""
    eval "$("$@" unload rankseat)"

    eval "$("$@" load rankseat-links)"
    same "$(command -v mpirun)" "$PREFIX/libexec/rankseat/mpirun"
    same "$(type -P rankseat)" "$PREFIX/bin/rankseat"
    eval "$("$@" unload rankseat-links)"
    same "$PATH" "$before"
}

@test "Environment Modules loads and unloads both modules" {
    loads_with "${MODULECMD:?}" bash
}

@test "Lmod loads and unloads both modules" {
    loads_with "${LMOD_CMD:?}" bash
}
