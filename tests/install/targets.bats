#!/usr/bin/env bats
# What "make install" and "make uninstall" do, and the site file that is installed.

load ../helpers

EXAMPLE=$SOURCE/etc/rankseat.conf

staged() {
    make -s -C "$BUILD" "$1" DESTDIR="$PWD/stage" >/dev/null 2>errors || { cat errors && return 1; }
}

plan_with() {
    rankseat plan -n 1 --hosts gpu01 --topology 'package:2 numa:1(memory=128GiB) core:32 pu:2' --config "$@"
}

@test "uninstall removes every file and link that install has made" {
    staged install
    [ -n "$(find stage -name rankseat.conf)" ]
    prints_nothing find stage -xtype l -o -lname '/*'
    staged uninstall
    prints_nothing find stage ! -type d
}

@test "a site's own settings outlast install and uninstall" {
    staged install
    file=$(find stage -name rankseat.conf ! -path '*/examples/*')
    cmp "$file" "$EXAMPLE"
    echo CoreSpecCount=1 >"$file"
    staged install
    staged uninstall
    same "$(cat "$file")" CoreSpecCount=1

    # As to a shared file system that is not mounted.
    ln -sf "$PWD/elsewhere.conf" "$file"
    staged install
    same "$(readlink "$file")" "$PWD/elsewhere.conf"
    [ ! -e elsewhere.conf ]
}

@test "an installation that is not at its configured place reads its own site file" {
    staged install
    RANKSEAT=$PWD/$(find stage -path '*/bin/rankseat')
    [ -e "${RANKSEAT%/bin/*}/etc/rankseat.conf" ] || skip "needs the site file below the prefix"
    echo CpuSpecList=0 >"${RANKSEAT%/bin/*}/etc/rankseat.conf"
    rankseat plan -n 1 --topology 'core:4 pu:1' --format json >plan.json
    same "$(ranks .cpus plan.json)" 1-3
}

@test "the site file as installed sets nothing" {
    run -1 grep -v '^#\|^$' "$EXAMPLE"
    run -0 plan_with "$EXAMPLE"
    same "$output" "$(plan_with /dev/null)"
}

@test "each example in the site file is taken without a warning" {
    awk '/^#\[/ { heading = substr($0, 2) }
         /^#[A-Za-z]/ { print heading "\n" substr($0, 2) >(NR ".conf") }' "$EXAMPLE"
    for file in *.conf; do
        cat "$file"
        same "$(plan_with "$file" 2>&1 >/dev/null || echo refused)" ""
    done
}

@test "the examples in the site file make up a site" {
    sed '/^#CpuSpecList/d; s/^#\([^ ]\)/\1/' "$EXAMPLE" >site.conf
    rankseat plan -n 1 --hosts gpu01 --config site.conf --queue urgent --format json >queue.json
    same "$(ranks '.gpus | length' queue.json)" 1
    rankseat plan -n 1 --hosts gpu01 --config site.conf --app-profile train --format json >profile.json
    same "$(ranks '.gpus | length' profile.json)" 2
}

@test "the site file shows the same keys as its man page" {
    grep -oP '^#\K[A-Za-z_]+' "$EXAMPLE" >keys
    diff <(sort -u keys) <(grep -A1 '^\.TP' "$BUILD/man/rankseat.conf.5" | grep -oP ' \K[A-Za-z_]+' | sort -u)
}
