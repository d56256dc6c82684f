#!/usr/bin/env bats
# --rank-order in each dialect, judged by what the kernel tells real MPI ranks.

load ../helpers

@test "every dialect renumbers its ranks" {
    echo 1,0 >order
    local line node=(--topology 'core:2 pu:1' --strict --rank-order file:order)
    for line in 'run -n 2' 'srun -n 2 --cpu-bind=cores' 'jsrun -n 2 -c 1' 'mpirun -np 2 --bind-to core'; do
        # shellcheck disable=SC2086 # a command and its options
        run -0 rankseat $line "${node[@]}" "$PROBE"
        same "$line: $(field cpus)" "$line: 1 0"
    done
}

@test "the plan gives the share of neighbours that are apart, before and after" {
    local job=(plan --hosts 'n[1-108]' --topology 'pack:2 core:64 pu:1' --rank-order grid:24x24x24)
    mentions "$(rankseat "${job[@]}" | tail -n 1)" "on another node: 39.3% before, 17.4% after"
    same "$(rankseat "${job[@]}" --format json | jq -c '.rank_order | [.neighbours, .after[]]')" '[39744,6912,1728]'
}
