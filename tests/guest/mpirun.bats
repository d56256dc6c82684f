#!/usr/bin/env bats
# mpirun under the kernel on which prterun was recorded.
# shellcheck disable=SC2016 # the ranks expand these

load guest

# bats test_tags=slow
@test "the kernel gives ranks the CPUs that it gave those of prterun" {
    ln -s "$SOURCE/tests/recorded" recorded
    printf '#!/bin/sh\necho "$RANKSEAT_RANK n1:$(eval "$MY_CPUS")"\n' >app
    chmod +x app
    # The unit tests plan them all; every thirty-sixth is launched.
    grep -v 'refused$' recorded/launched.tsv | sed -n '3~36p' >cases
    has_lines 4 cases
    while IFS=$'\t' read -r _ options layout; do
        read -ra words <<<"${options//n1:/localhost:}"
        same "$options: $(rankseat mpirun "${words[@]}" </dev/null | sort -n | cut -d' ' -f2 | xargs)" \
            "$options: $layout"
    done <cases
}

# bats test_tags=slow
@test "four tests of two ranks under ctest -j have the eight cores between them" {
    cat >meet <<'END'
#!/bin/sh
eval "$MY_CPUS" >>seats
until [ "$(wc -l <seats)" -ge 8 ]; do sleep 1; done
END
    chmod +x meet
    ln -s "$RANKSEAT" mpiexec
    printf "add_test(%s $PWD/mpiexec -n 2 ./meet)\n" a b c d >CTestTestfile.cmake
    ctest -j 4 --timeout "$PATIENCE" --output-on-failure
    same "$(sort -n seats | xargs)" "0-1 2-3 4-5 6-7 8-9 10-11 12-13 14-15"
}
