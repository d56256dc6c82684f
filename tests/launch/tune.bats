#!/usr/bin/env bats
# rankseat tune, on programs that print an invented figure, so that no test depends on the clock.
# shellcheck disable=SC2016,SC2034,SC2154 # the ranks expand their own variables; the helpers read launcher; bats sets stderr

load ../helpers

# The layouts are 2 ranks of 1 thread, which is the baseline, and 1 rank of 2 threads or of 1.
TUNE=(tune --topology 'core:2 pu:1' --figure 'cost=([0-9.]+)')

# A program whose cost is 10, 5 and 8 for those layouts, after the script that is given.
write_app() {
    printf '#!/bin/sh\nlayout=$1\n%s\ncase $layout in 2x1) echo cost=10 ;; 1x2) echo cost=5 >&2 ;; 1x1) echo cost=8 ;; esac\n' \
        "${1:-}" >app
    chmod +x app
}

tune() {
    rankseat "${TUNE[@]}" "$@" ./app '{ranks}x{threads}'
}

verdict() {
    jq -r '"\(.verdict) \(.best.ranks)x\(.best.threads) \(.best.gain + 0)"' <<<"$output"
}

@test "the quickest layout is confirmed, and the line to paste and the ERF run just that" {
    write_app 'echo "$layout $OMP_NUM_THREADS $(eval "$MY_CPUS")" >>seen'
    OMP_NUM_THREADS=1 run -0 --separate-stderr tune --erf_output best.erf
    mentions "${stderr_lines[*]}" "3 layouts, at most 28 runs"
    mentions "$output" "Faster: a gain of 100% over the baseline (100% to 100%), in 9 of 9 fresh pairs."
    same "$(sort -u seen | paste -sd,)" "1x1 1 0,1x2 2 0-1,2x1 1 0,2x1 1 1"
    rm seen
    OMP_NUM_THREADS=1 eval "${lines[-1]}"
    rankseat run --topology 'core:2 pu:1' --erf best.erf --omp
    same "$(paste -sd, seen)" "1x2 2 0-1,1x2 2 0-1"
}

@test "from the best layout no gain is claimed, and standard output holds only the JSON" {
    write_app
    run -0 --separate-stderr tune --higher-is-better --format json --prepare 'echo noise' --check cat
    same "$(verdict)" "no_gain 2x1 0"
    same "$(jq -c '[.format, .version, .missable_gain, [.candidates[].figures | unique | map(. + 0)]]' <<<"$output")" \
        '["rankseat-tuning",1,0.02,[[10],[5],[8]]]'
    mentions "$stderr" "a gain of up to about 2% could have been missed"
}

@test "a layout that fails cannot win, whatever its status" {
    write_app '[ $layout != 1x2 ] || { echo cost=1; exit 130; }'
    run -0 --separate-stderr tune --format json
    same "$(verdict)" "faster 1x1 0.25"
    same "$(jq -r '.candidates[1].failure' <<<"$output")" "the run ends with status 130"
}

@test "a layout that fails --check or drifts cannot win" {
    write_app "[ \$layout != 1x1 ] || RANKSEAT_CPUS=9999 exec $PROBE"
    run -0 --separate-stderr tune --check '! grep -q cost=5'
    mentions "$output" "-n 1 -c 2 --omp: --check exits with status 1"
    mentions "$output" "-n 1 -c 1 --omp: rank 0 drifts from its seat"
    mentions "$output" "No gain shown: every other layout failed."
}

@test "a program without MPI that leaves its seat cannot win" {
    write_app '[ $layout != 1x1 ] || exec taskset -c 1 echo cost=1'
    run -0 --separate-stderr tune --format json
    same "$(verdict) / $(jq -r '.candidates[2].failure' <<<"$output")" "faster 1x2 1 / rank 0 drifts from its seat"
}

@test "each run is prepared and reads the same input, while the seats stay held" {
    write_app '[ $RANKSEAT_RANK != 0 ] || { read -r line && [ $line = first ] && rm ready; } || exit'
    printf 'first\nsecond\n' >input
    run -0 --separate-stderr tune --higher-is-better --format json <input \
        --prepare "touch ready; $RANKSEAT ps >>held"
    same "$(jq -c '[.candidates[].failure]' <<<"$output")" "[null,null,null]"
    same "$(grep -c ' 0-1 .*app' held)" "$(jq .runs <<<"$output")"
}

@test "a run that takes far longer than the baseline's is stopped, and the search goes on" {
    write_app '[ $layout != 1x2 ] || ! mkdir once || exec sleep 600'
    run -0 --separate-stderr tune --higher-is-better --format json
    same "$(jq -c '[.verdict, .candidates[1].stopped, .candidates[1].failure]' <<<"$output")" '["no_gain",1,null]'
}

@test "the budget ends a run or a command, and the search is inconclusive" {
    write_app 'exec sleep 600'
    run -0 --separate-stderr tune --budget 0.3 --format json
    same "$(verdict)" "inconclusive 2x1 0"
    run -0 --separate-stderr tune --budget 0.3 --prepare 'sleep 600; true'
    mentions "$output" "Inconclusive: the budget ended the search"
}

@test "Ctrl-C shows what there is, and leaves nothing running" {
    write_app '[ $RANKSEAT_RANK != 0 ] || echo >>runs; [ $(wc -l <runs) -le 4 ] || { echo $$ >>pids; exec sleep 600; }'
    touch runs
    "$RANKSEAT" "${TUNE[@]}" --format json ./app '{ranks}x{threads}' >out 2>err 3>&- &
    launcher=$!
    eventually has_lines 1 pids
    signal_launcher INT
    finish
    same "$status $(jq -c '[.verdict, [.candidates[].figures | map(. + 0)]]' out)" '130 ["inconclusive",[[10],[5],[8]]]'
    all_gone pids
}

@test "the plot has a dot for each run, and the program's words stay text" {
    needs xmllint
    write_app
    run -0 --separate-stderr rankseat "${TUNE[@]}" --higher-is-better --format svg ./app '{ranks}x{threads}' '<a&b>'
    xmllint --noout - <<<"$output"
    same "$(grep -o '<title>[0-9]*<' <<<"$output" | wc -l)" "$(grep -c 'race\|pair,' <<<"$stderr")"
}

@test "a real MPI program is timed by the clock, run after run" {
    run -0 --separate-stderr rankseat tune --topology 'core:2 pu:1' --ranks 2 --format json --check 'grep -c sum=1' "$PROBE"
    same "$(jq -c '[.verdict, .runs, (.candidates[].figures[] > 0)]' <<<"$output")" '["no_gain",2,true]'
}

@test "a dry run lists the layouts, with no verdict" {
    run -0 tune --dry-run --format json
    same "$(jq -c '[has("verdict"), has("best"), .candidates[1].options[:5]]' <<<"$output")" \
        '[false,false,["-n","1","-c","2","--omp"]]'
}

@test "a baseline that gives no figure or fails ends the search with the cause" {
    write_app 'echo some output; exit'
    run -125 tune
    mentions "$output" "--figure matches nothing in the output"
    mentions "$output" "| some output"
    write_app 'exit 3'
    run -3 tune
    mentions "$output" "there is no baseline to compare with: the run ends with status 3"
    run -127 rankseat tune ./absent
    run -125 tune --prepare false
    mentions "$output" "--prepare exits with status 1"
    run -125 rankseat tune --higher-is-better true
    mentions "$output" "needs --figure"
}

@test "an ERF that could not be written is refused before the first run" {
    run -125 rankseat tune --erf_output missing/best.erf touch ran
    mentions "$output" "cannot write missing/best.erf"
    [ ! -e ran ]
}
