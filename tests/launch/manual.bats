#!/usr/bin/env bats
# The manual, against the product.
# shellcheck disable=SC2016 # the patterns hold backquotes

load ../helpers

@test "the tutorial's commands work, up to its Slurm script" {
    sed '/^## .*Slurm/,$d' "$SOURCE/docs/tutorial.md" | shell_blocks >commands
    has_lines 10 commands
    PATIENCE=$((2 * PATIENCE)) PATH=$BUILD:$PATH examples=$SOURCE/examples run -0 within_time bash -e commands
    same "$(grep -c '^pi is 3.14159265' <<<"$output")" 3
    same "$(grep -c ' ok$' <<<"$output")" 2
    mentions "$output" "more threads than CPUs"
    mentions "$(tr -s ' ' <<<"$output")" "0 0 16-23 0 default"
    mentions "$output" LAYOUT
    grep -q '</svg>' plan.svg
}

@test "each message in the page on troubleshooting is one that rankseat has" {
    sed '/^## No message/,$d' "$SOURCE/docs/troubleshooting.md" | grep -oP '^\| `.*?` \|' | grep -oP '`\K[^`,][^`]*(?=`)' >messages
    has_lines 15 messages
    same "$(grep -aoFf messages "$RANKSEAT" | sort -u)" "$(sort -u messages)"
}

@test "the glossary explains every column" {
    {
        rankseat topo --topology "$TOPOLOGIES/gpus.xml"
        rankseat topo
        rankseat run -n 1 --report "$PROBE" 2>&1
        rankseat run -n 1 "$RANKSEAT" ps
        rankseat tune --dry-run true
    } | grep -E '^[A-Z][A-Z0-9 |]+$' | sed 's/  \+/\n/g' | grep '[A-Z]' | sort -u >columns
    has_lines 30 columns
    grep -oP '^\| \K[A-Z][^|]*(?= \|)' "$SOURCE/docs/glossary.md" | sed 's/, \| or /\n/g' | sort -u >explained
    same "$(comm -23 columns explained)" ""
}

@test "every link between the pages leads to a page and a heading" {
    cd "$SOURCE"
    grep -oP '\]\(\K(?!https?:)[^)]+' ./*.md docs/*.md >"$BATS_TEST_TMPDIR/links"
    has_lines 100 "$BATS_TEST_TMPDIR/links"
    local page target heading broken=
    while IFS=':#' read -r page target heading; do
        target=${page%/*}/${target:-${page##*/}}
        [ -e "$target" ] || broken+=" $page:$target"
        [ -z "$heading" ] || sed -n 's/^#\+ //; T; s/[^[:alnum:] _-]//g; s/ /-/g; p' "$target" | grep -qixF -- "$heading" ||
            broken+=" $page:$target#$heading"
    done <"$BATS_TEST_TMPDIR/links"
    same "$broken" ""
}
