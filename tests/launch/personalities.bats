#!/usr/bin/env bats
# mpirun as the launcher of each MPI library: its defaults, settings, output and signals.
# shellcheck disable=SC2016,SC2030,SC2031,SC2154 # the ranks expand these; each test has its own PATH; bats sets stderr

load ../helpers
load ../languages/libraries

SEAT=(sh -c 'echo "$RANKSEAT_RANK $(eval "$MY_CPUS")"')

mpiexec() {
    HOME=$PWD rankseat mpirun "$@"
}

# copy_of NAME RANK out|err: where the system's Open MPI puts that stream under --output-filename.
copy_of() {
    if command -v orterun >/dev/null; then echo "$1/1/rank.$2/std$3"; else echo "$1.1.$2.$3"; fi
}

@test "an MPICH program is unbound by default, whichever launcher is on the PATH" {
    choose_library mpich4
    compile mpicc -DOMPI_COMM_TYPE_SOCKET=MPI_COMM_TYPE_SHARED "$SOURCE/tests/programs/probe.c" -pthread -lnuma
    run -0 mpiexec -n 2 ./program
    same "$(field sum) / $(field cpus)" "1 1 / 0-1 0-1"
    run -0 mpiexec -n 2 -bind-to user:1,0 ./program
    same "$(field cpus)" "1 0"
    RANKSEAT_MPIRUN_PERSONALITY=intel I_MPI_PIN_DOMAIN='[0x2,0x1]' run -0 mpiexec -n 2 ./program
    same "$(field sum) / $(field cpus)" "1 1 / 1 0"
}

@test "a script follows the next real launcher on the PATH, and a program its own library" {
    choose_library mpich5
    mkdir links && ln -s "$RANKSEAT" links/mpiexec
    PATH=$PWD/links:$MPICH5/bin:$PATH
    run -0 within_time env mpiexec -n 2 -l sh -c 'echo "$PMI_RANK $MPI_LOCALNRANKS $(eval "$MY_CPUS")"'
    same "$(sorted)" "[0] 0 2 0-1; [1] 1 2 0-1"
    OMPI_MCA_hwloc_base_use_hwthreads_as_cpus=1 run -0 within_time env mpiexec -n 2 "$PROBE"
    same "$(field cpus)" "0 1"
}

@test "--version names rankseat, and then the library as its own launcher does" {
    run -0 mpiexec --version
    [[ ${lines[0]} == "rankseat "* ]]
    mentions "$output" "$("$(command -v mpiexec.openmpi)" --version | grep -o '[0-9]*\.[0-9.]*$' | head -n 1)"
    mentions "$output" "(Open MPI)"
    choose_library mpich5
    PATH=$MPICH5/bin:$PATH run -0 mpiexec --version
    mentions "$output" "HYDRA build details"
}

@test "ranks do not inherit the variable that makes Intel MPI look for Slurm" {
    I_MPI_PMI_LIBRARY=/usr/lib/libpmi2.so run -0 mpiexec -n 1 sh -c 'echo "${I_MPI_PMI_LIBRARY-unset}"'
    same "$output" unset
}

@test "a line for PALS binds by its list, and sets its variables" {
    run -0 mpiexec -n 2 --ppn 2 --cpu-bind list:1:0 --env A=a -- \
        sh -c 'echo "$PALS_RANKID $PMI_LOCAL_RANK/$PMI_LOCAL_SIZE $A $(eval "$MY_CPUS")"'
    same "$(sorted)" "0 0/2 a 1; 1 1/2 a 0"
}

@test "Open MPI's parameter file unbinds, and its variable lets a rank fail alone" {
    mkdir .openmpi && echo 'hwloc_base_binding_policy = none' >.openmpi/mca-params.conf
    run -0 mpiexec -n 2 --use-hwthread-cpus "${SEAT[@]}"
    same "$(sorted)" "0 0-1; 1 0-1"
    OMPI_MCA_orte_abort_on_non_zero_status=0 run -3 mpiexec -q -n 2 \
        sh -c '[ "$RANKSEAT_RANK" = 1 ] || exit 3; sleep 0.5; echo finished'
    mentions "$output" finished
}

@test "each rank's output is copied to files, in the layout of the program's Open MPI" {
    local speak=(sh -c 'echo "out$RANKSEAT_RANK"; echo "err$RANKSEAT_RANK" >&2')
    run -0 mpiexec -q -n 2 --output-filename four "${speak[@]}"
    same "$(sorted)" "err0; err1; out0; out1"
    for rank in 0 1; do
        same "$(cat "$(copy_of four $rank out)" "$(copy_of four $rank err)" | xargs)" "out$rank err$rank"
    done
    run -0 mpiexec -q -n 2 --output file=five%:nocopy "${speak[@]}"
    same "$output" ""
    same "$(cat five%.1.{0,1}.{out,err} | xargs)" "out0 err0 out1 err1"
    run -0 mpiexec -n 2 -outfile-pattern out.%r -errfile-pattern err -prepend-pattern '%r> ' "${speak[@]}"
    same "$(cat out.1) / $(sort err | xargs)" "1> out1 / 0> err0 1> err1"
}

@test "stderr is merged in order, and lines are stamped" {
    run -0 --separate-stderr mpiexec -n 1 --merge-stderr-to-stdout sh -c 'echo a; echo b >&2; echo c'
    same "$(xargs <<<"$output") / $stderr" "a b c / "
    run -0 mpiexec -n 1 --timestamp-output echo word
    [[ $output =~ ^\[(.*)\]\<stdout\>:\ word$ ]]
    (($(date +%s) - $(date -d "${BASH_REMATCH[1]}" +%s) <= PATIENCE))
}

@test "SIGALRM and SIGABRT reach the ranks, and the job goes on" {
    start -n 1 sh -c 'trap "echo alarm" ALRM; trap "echo abort; exit 0" ABRT; echo up; while :; do sleep 9 & wait; done'
    eventually has_lines 1 out
    signal_launcher ALRM
    eventually has_lines 2 out
    signal_launcher ABRT
    finish
    same "$status $(xargs <out)" "0 up alarm abort"
}

@test "the other signals that Open MPI forwards reach the ranks" {
    local signal count=1 signals=(URG XCPU XFSZ VTALRM PROF PWR SYS)
    start -n 1 bash -c 'for s; do trap "echo $s" $s; done; echo up; mkfifo idle; while :; do read -rt 0.05 <>idle; done' - "${signals[@]}"
    eventually has_lines 1 out
    for signal in "${signals[@]}"; do
        signal_launcher "$signal"
        eventually has_lines $((++count)) out
    done
    signal_launcher TERM
    finish
    same "$status $(xargs <out)" "143 up ${signals[*]}"
    run -0 mpiexec -n 1 --mca ess_base_forward_signals none true
    mentions "$output" "ess_base_forward_signals has no effect"
}

@test "the parameter that allows oversubscribing leaves ranks bound where they fit" {
    mkdir .openmpi && echo 'rmaps_base_oversubscribe = 1' >.openmpi/mca-params.conf
    run -0 mpiexec -n 2 --use-hwthread-cpus "${SEAT[@]}"
    same "$(sorted)" "0 0; 1 1"
    run -0 mpiexec -n 3 --use-hwthread-cpus "${SEAT[@]}"
    same "$(sorted)" "0 0-1; 1 0-1; 2 0-1"
    run -0 mpiexec -n 2 --use-hwthread-cpus --oversubscribe "${SEAT[@]}"
    same "$(sorted)" "0 0-1; 1 0-1"
}

@test "an unsupported value in a parameter file is named, and none of it counts" {
    mkdir .openmpi
    for policy in dist:span board hwthread:PE=2:inherit; do
        echo "rmaps_base_mapping_policy = $policy" >.openmpi/mca-params.conf
        run -0 --separate-stderr mpiexec -n 2 --use-hwthread-cpus "${SEAT[@]}"
        same "$(sorted)" "0 0; 1 1"
        mentions "$stderr" "mca-params.conf:1: rmaps_base_mapping_policy is skipped"
    done
    printf '%s\n' 'rmaps_base_ranking_policy = socket:span' 'hwloc_base_binding_policy = board' >.openmpi/mca-params.conf
    run -0 mpiexec -n 1 true
    same "$(grep -c "is skipped" <<<"$output")" 2
    OMPI_MCA_rmaps_base_mapping_policy=dist:span run -125 mpiexec -n 2 true
}

@test "a parameter takes all of Open MPI's words for yes and no" {
    for no in disabled f 00; do
        OMPI_MCA_orte_tag_output=$no run -0 mpiexec -n 1 --mca orte_abort_on_non_zero_status "$no" echo word
        same "$output" word
    done
    for yes in enabled t -2; do
        OMPI_MCA_orte_abort_on_non_zero_status=$yes run -0 mpiexec -n 1 --mca orte_tag_output "$yes" echo word
        mentions "$output" "[1,0]<stdout>:"
    done
}

@test "Hydra's variable sets the universe size" {
    for personality in hydra intel; do
        RANKSEAT_MPIRUN_PERSONALITY=$personality MPIEXEC_UNIVERSE_SIZE=7 run -0 mpiexec -n 1 printenv OMPI_UNIVERSE_SIZE
        same "$output" 7
    done
}

@test "the name for output may hold colons" {
    run -0 mpiexec -n 1 --output-filename out:12:30 echo word
    same "$output $(cat "$(copy_of out:12:30 0 out)")" "word word"
    run -0 mpiexec -n 1 --output file=at:1:nocopy echo word
    same "$output/$(cat at:1.1.0.out)" /word
}

@test "a curly quote that starts an item of a list is named" {
    local quoted=$'\342\200\234A=1\342\200\235'
    run -125 rankseat srun -n 1 --export="ALL,$quoted" true
    mentions "$output" "starts with a curly quote"
    OMPI_MCA_mca_base_env_list=$quoted run -125 mpiexec -n 1 true
    mentions "$output" "starts with a curly quote"
}

@test "a parameter file may hold pasted spaces, and pasted quotes and dashes are named" {
    mkdir .openmpi
    ranks_with() {
        printf '%b\n' "$1" >.openmpi/mca-params.conf
        mpiexec --dry-run --format json --topology 'core:2 pu:2' true >report.json && jq '.ranks | length' report.json
    }
    same "$(ranks_with 'hwloc_base_use_hwthreads_as_cpus = 0\0302\0240# off')" 2
    same "$(ranks_with 'hwloc_base_use_hwthreads_as_cpus = 1')" 4
    run -125 ranks_with 'hwloc_base_use_hwthreads_as_cpus = \0342\0200\02340\0342\0200\0235'
    mentions "$output" "a curly quote"
    run -0 ranks_with '\0342\0200\0223mca hwloc_base_binding_policy none'
    mentions "$output" "does not act on these settings"
}

@test "Intel's pinning is named where nothing chooses Intel's personality" {
    I_MPI_PIN_DOMAIN=omp run -0 mpiexec -n 1 true
    mentions "$output" "I_MPI_PIN_DOMAIN has no effect"
    I_MPI_PIN_DOMAIN=omp run -0 mpiexec -n 1 "$PROBE" : -n 1 "$PROBE"
    [[ $output != *I_MPI_PIN_DOMAIN* ]]
}

@test "PALS's tiles are spelled for the ranks' hierarchy, and one that the card lacks is refused" {
    echo 'GPU0-1=vendor=intel tiles=2' >site.conf
    local plan=(--config site.conf --topology 'core:4 pu:1' --dry-run --format json -n 2)
    mpiexec "${plan[@]}" --gpu-bind list:1.1:0.0,0.1 >report.json
    same "$(ranks .env.ZE_AFFINITY_MASK)" "1.1 0.0,0.1"
    ZE_FLAT_DEVICE_HIERARCHY=FLAT mpiexec "${plan[@]}" --gpu-bind list:1.1:0.0,0.1 >report.json
    same "$(ranks .env.ZE_AFFINITY_MASK)" "3 0,1"
    run -125 mpiexec "${plan[@]}" --gpu-bind list:0.2
    mentions "$output" "GPU 0 has no tile 2"
}
