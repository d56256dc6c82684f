#!/usr/bin/env bats
# What real MPI libraries are told at start-up. tests/shim/tuning.c has the rules one by one.
# shellcheck disable=SC2016,SC2317 # ranks expand their own variables; checks are called by name

load ../helpers
load ../languages/libraries
load ../pmix-server/libraries

# Sets $settings to the variables that a rank of the program really has, and that tuning may set.
find_settings() {
    rankseat run -n 1 "$@" "$FEATURES" variables >environ 2>err
    grep -qx RANKSEAT_RANK=0 environ
    settings=$(sed -nE '/^(OMPI_MCA_(mtl|btl|btl_tcp_if_include|pml|osc|mpi_oversubscribe)|UCX_MEM_[A-Z_]*)=/p' environ | sort)
}

# python_job LIBRARY OPTIONS...: starts MPI from Python, after the code in $PRELUDE.
python_job() {
    choose_library "$1"
    needs_mpi4py
    unset OMPI_MCA_pml OMPI_MCA_btl
    run -0 rankseat run -n 1 "${@:2}" "${PYTHON[@]}" -c "import os; ${PRELUDE:-pass}; from mpi4py import MPI"
}

needs_no_cards() {
    local pattern
    for pattern in '/sys/class/infiniband/*' '/dev/dri/renderD*' '/dev/nvidia*'; do
        ! compgen -G "$pattern" || skip "needs a machine without a fabric card or GPU"
    done
}

@test "--verbose shows each setting, and --no-tuning makes none" {
    check() {
        find_settings --verbose
        same "$(sed -n 's/^rankseat: setting \([^ ]*\) (.*/\1/p' err | sort)" "$settings"
        [[ $FEATURES == *mpich* ]] || mentions "$settings" psm
        find_settings --verbose --no-tuning
        same "$settings$(grep setting err)" ""
    }
    under_each "openmpi4 openmpi5 mpich5" check
}

@test "the exclusions of the program's own installation survive" {
    use_library openmpi4
    local site
    site=$(ompi_info --parsable --path sysconfdir | cut -d: -f3)/openmpi-mca-params.conf
    site=$(sed -n 's/^btl *= *^//p' "$site")
    [ -n "$site" ] || skip "needs a site that excludes a btl, as Debian does"
    find_settings
    mentions "$settings" "OMPI_MCA_btl=^$site,"
}

@test "a choice in the user's file or variables is left alone" {
    use_library openmpi4
    mkdir .openmpi
    echo "btl = self,vader" >.openmpi/mca-params.conf
    HOME=$PWD OMPI_MCA_mtl=^ofi find_settings
    # Debian 13's Open MPI links UCX, whose setting is another matter.
    same "$(grep ^OMPI_ <<<"$settings")" "OMPI_MCA_mtl=^ofi"
}

@test "a program gets the same settings behind a wrapper, without the shim and through an engine" {
    check() {
        find_settings
        local direct=$settings
        mentions "$direct" psm
        find_settings sh -c 'exec "$@"' -
        same "$settings" "$direct"
        find_settings --no-shim
        same "$settings" "$direct"
        XDG_CACHE_HOME=$PWD PATH=$PATH:${OPENMPI5:-}/bin find_settings --engine prrte
        same "$settings" "$(grep -v tcp_if_include <<<"$direct")"
    }
    under_each "openmpi4 openmpi5" check
}

@test "under Python, Open MPI takes the settings, and the script's own choice stands" {
    needs_no_cards
    export OMPI_MCA_mpi_show_mca_params=enviro
    for library in openmpi4 openmpi5; do
        python_job "$library"
        grep -E ' btl=\^.*usnic.* \(environment\)' <<<"$output"
        PRELUDE='os.environ["OMPI_MCA_btl"] = "^ofi"' python_job "$library"
        mentions "$output" " btl=^ofi (environment)"
    done
}

@test "under Python, UCX takes its setting as it is loaded, unless a file has a choice" {
    needs_no_cards
    # UCX lists the variables that it has read, and warns of the rest.
    UCX_LOG_LEVEL=info python_job mpich5
    grep 'INFO.*env variables.*UCX_MEM_EVENTS=no' <<<"$output"
    [[ $output != *unused* ]]
    echo UCX_MEM_MMAP_HOOK_MODE=reloc >ucx.conf
    python_job mpich5 --verbose
    [[ $output != *UCX_MEM_EVENTS* ]]
}

@test "a choice that is made for one app of several is left alone too" {
    use_library openmpi4
    run -0 rankseat mpirun --verbose -n 1 -env COLOUR red "$FEATURES" : -n 1 "$FEATURES"
    mentions "$output" "setting OMPI_MCA_btl="
    run -0 rankseat mpirun --verbose -n 1 "$FEATURES" : -n 1 -env OMPI_MCA_btl_tcp_links 1 "$FEATURES"
    [[ $output != *setting* ]]
}

@test "tcp stays, on the loopback interface, since spawned ranks need it" {
    check() {
        find_settings
        mentions "$settings" OMPI_MCA_btl=^
        same "$(grep tcp <<<"$settings")" OMPI_MCA_btl_tcp_if_include=lo
    }
    needs_no_cards
    under_each "openmpi4 openmpi5" check
}

@test "ranks that outnumber their CPUs are told to yield" {
    run -0 rankseat run -O -n 3 sh -c 'echo ${OMPI_MCA_mpi_oversubscribe-no}'
    same "$(sorted)" "1; 1; 1"
    run -0 rankseat run -n 2 sh -c 'echo ${OMPI_MCA_mpi_oversubscribe-no}'
    same "$(sorted)" "no; no"
}

@test "a large Open MPI 4 job works on the store in shared memory" {
    use_library openmpi4
    run -0 rankseat run -O -n 6 "$FEATURES" : -n 10 "$FEATURES"
    same "$(grep -c ' size=16 sum=120 app=1 node=16 ' <<<"$output")" 10
    run -0 rankseat run -O -n 16 "$FEATURES" names
    same "$(grep -c 'before=the-port after=none' <<<"$output")" 16
    run -42 rankseat run -O -n 16 "$FEATURES" abort
}

@test "one-sided calls and MPI-IO work in every library" {
    check() {
        rm -f passed
        run -0 rankseat run -n 2 "$FEATURES" pass-on
        same "$(field passed)" "1,1,1,1 0,0,0,0"
    }
    under_each "openmpi4 openmpi5 mpich4 mpich5" check
}
