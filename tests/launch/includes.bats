#!/usr/bin/env bats
# tests/includes, on made-up trees.
# shellcheck disable=SC2016 # Markdown's backquotes

load ../helpers

# includes FILE HEADER...
includes() {
    mkdir -p "${1%/*}"
    printf '#include "%s"\n' "${@:2}" >>"$1"
}

setup() {
    enter_empty_folder
    printf '%s\n' '| Folder | Its job |' '|---|---|' '| `top/main.c` | |' '| `top/upper/` | |' '| `top/lower/` | |' \
        '| `base/` | |' '| `shim/` | May include `base/bounds.h`. |' >ARCHITECTURE.md
    includes top/main.c top/main.h top/upper/a.h
    includes top/main.h stdio.h
    includes top/upper/a.h top/upper/inner/b.h shim/e.h
    includes top/upper/inner/b.h top/lower/c.h
    includes top/lower/c.h base/d.h
    includes base/d.h bounds.h
    includes base/bounds.h limits.h
    includes shim/e.h base/bounds.h
}

check() {
    run "-$1" "$SOURCE/tests/includes" .
}

@test "includes that point down the table pass" {
    check 0
    same "$output" ""
}

@test "each include that points up is named, however it is spelled" {
    includes top/lower/c.h ../upper/inner/b.h top/main.h
    echo ' # include <base/d.h> /* why */' >>shim/e.h
    check 1
    same "$output" "shim/e.h:2: includes base/d.h, but base/ is above shim/
top/lower/c.h:2: includes top/upper/inner/b.h, but top/upper/ is above top/lower/
top/lower/c.h:3: includes top/main.h, but top/main.c is above top/lower/"
}

@test "a circle within a row is named" {
    includes top/upper/inner/b.h top/upper/a.h
    check 1
    same "${lines[0]}" "these folders include each other in a circle:"
    same "$(printf '%s\n' "${lines[@]:1}" | sort | xargs)" "top/upper/ top/upper/inner/"
}

@test "the table must list all that there is, and no more" {
    includes top/new/f.c stdio.h
    includes tests/g.h stdio.h
    includes base/d.h tests/g.h
    echo '| `top/gone/` | |' >>ARCHITECTURE.md
    check 1
    same "$output" "ARCHITECTURE.md: top/gone/ has a row, but does not exist
top/new/f.c: ARCHITECTURE.md has no row for it
base/d.h:2: includes tests/g.h, which has no row"
    : >ARCHITECTURE.md
    check 1
}
