#!/usr/bin/env bats
# What real MPI libraries are told at start-up. tests/pmix-server/tuning.c has the rules one by one.
# shellcheck disable=SC2016,SC2317 # ranks expand their own variables; checks are called by name

load ../helpers
load ../pmix-server/libraries

# Sets $settings to the variables that a rank of the program really has, and that tuning may set.
find_settings() {
    start -n 1 "$@" "$FEATURES" wait
    eventually has_lines 1 out
    tr '\0' '\n' <"/proc/$(field_of pid)/environ" >variables
    grep -qx RANKSEAT_RANK=0 variables
    settings=$(sed -nE '/^(OMPI_MCA_(mtl|btl|pml|osc|mpi_oversubscribe)|UCX_[A-Z_]*)=/p' variables | sort)
    signal_launcher TERM
    finish
    rm out
}

field_of() {
    output=$(cat out) field "$1"
}

@test "--verbose shows each setting, and --no-tuning makes none" {
    check() {
        find_settings --verbose
        same "$(sed -n 's/^rankseat: setting \([^ ]*\) (.*/\1/p' err | sort)" "$settings"
        [[ $FEATURES == *mpich* ]] || mentions "$settings" tcp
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

@test "a program behind a wrapper is left to probe, as its library is unknown" {
    use_library openmpi4
    find_settings env
    same "$settings" ""
}

@test "a choice that is made for one app of several is left alone too" {
    use_library openmpi4
    run -0 rankseat mpirun --verbose -n 1 -env COLOUR red "$FEATURES" : -n 1 "$FEATURES"
    mentions "$output" "setting OMPI_MCA_btl="
    run -0 rankseat mpirun --verbose -n 1 "$FEATURES" : -n 1 -env OMPI_MCA_btl_tcp_links 1 "$FEATURES"
    [[ $output != *setting* ]]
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
