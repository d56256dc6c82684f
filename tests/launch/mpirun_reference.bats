#!/usr/bin/env bats
# The man pages and the completions, against --help and the manual.

load ../helpers

commands() {
    rankseat --help | sed -n 's/^  \([a-z]\+\)  .*/\1/p'
}

options_in() {
    grep -oP '(?<![\w-])--?[a-zA-Z][\w-]*' | sort -u
}

page() {
    groff -man -Tascii -P-cbou -rLL=500n "$BUILD/man/$1"
}

# The spellings at the start of each row of --help.
offered() {
    rankseat "$1" --help | sed '/^\(Accepted\|Refused\)/,$d' |
        grep -oP '^ {2,6}\K-[^ ,[]+(, -[^ ,[]+)*' | tr -d , | tr ' ' '\n' | sort
}

bash_offers() {
    # shellcheck disable=SC2016
    bash -c 'source "$0"; COMP_LINE=$1 COMP_POINT=${#1}; _rankseat; printf "%s\n" "${COMPREPLY[@]}"' \
        "$BUILD/completions/rankseat" "$1" | sort
}

# Types each line and a tab into one zsh, and prints what each has become.
zsh_completes() {
    cat >type.zsh <<'END'
zmodload zsh/zpty
zpty shell zsh -f -i
zpty -w shell "fpath=($1 \$fpath); autoload compinit; compinit -u -D; unsetopt auto_list"
zpty -w shell 'show() { print -r -- "$BUFFER" >>completed; BUFFER=; }; zle -N show; bindkey "^G" show; echo ready$?'
zpty -r shell ignored '*ready0*'
for line in "${@:2}"; zpty -w -n shell "$line"$'\t\C-g'
zpty -w shell 'echo done$?'
zpty -r shell ignored '*done[01]*'
END
    TERM=xterm within_time zsh -f type.zsh "$BUILD/completions" "$@"
    sed 's/ *$//' completed
}

@test "each command has a man page that names all the options of its --help" {
    needs groff
    [ "$(commands | wc -l)" -ge 8 ]
    for command in $(commands); do
        mentions "$(page rankseat.1)" "rankseat-$command(1)"
        # Moab's verbs have arguments of their own, below the first line.
        rankseat "$command" --help | sed '/^Usage: rankseat moab/q' | options_in >help
        [ -s help ]
        same "$(page "rankseat-$command.1" | options_in | comm -13 - help)" ""
    done
}

@test "the man pages are valid roff with nothing left to fill in" {
    needs groff
    for file in "$BUILD"/man/*.[15]; do
        run -0 groff -man -ww -z -rLL=500n "$file"
        same "$output" ""
        run -1 grep '@[a-zA-Z ]*@' "$file"
    done
}

@test "rankseat.conf(5) has each key of the manual's tables" {
    needs groff
    cat "$SOURCE"/docs/*.md | sed -n '/^| \(Key | In \|Key under \|Key of a queue \|Setting | Meaning \)/,/^$/p' |
        grep -oP '^\| `\K\w+' | sort -u >keys
    has_lines 15 keys
    same "$(page rankseat.conf.5 | grep -owFf keys | sort -u)" "$(cat keys)"
}

@test "both shells and the man page know the commands and Moab's verbs" {
    needs groff
    same "$(bash_offers 'rankseat ' | grep -v '^-')" "$(commands | sort)"
    same "$(grep -oP "^ {8}'\K[a-z]+(?=:)" "$BUILD/completions/_rankseat" | sort)" "$(commands | sort)"
    { rankseat moab --help | grep -oP '^  \K[a-z-]+' && echo config; } | sort >verbs
    has_lines 12 verbs
    same "$(bash_offers 'rankseat moab ')" "$(cat verbs)"
    same "$(grep -A1 1:verb "$BUILD/completions/_rankseat" | grep -owFf verbs | sort)" "$(cat verbs)"
    same "$(page rankseat-moab.1 | grep -owFf verbs | sort -u)" "$(cat verbs)"
}

@test "bash offers each dialect's options, and no others" {
    commands | grep -vx 'ps\|moab' >dialects
    for command in $(<dialects); do
        offered "$command" | grep . >options
        same "$(bash_offers "rankseat $command -")" "$(<options)"
    done
}

@test "bash offers an option's values, and no option among a program's arguments" {
    same "$(bash_offers 'rankseat mpirun -np 2 -bind-to l' | xargs)" "l1cache l2cache l3cache"
    same "$(bash_offers 'rankseat plan --format=j')" json
    same "$(bash_offers 'rankseat mpirun --mca a b --map-by ppr:1:node --overs')" --oversubscribe
    same "$(bash_offers 'rankseat mpirun -n 1 app --overs')" ""
    same "$(bash_offers 'rankseat mpirun -n 1 app : --wdi')" --wdir
    same "$(bash_offers 'rankseat run -n 2 tasks' | uniq)" taskset
}

@test "zsh completes commands, options and values" {
    needs zsh
    touch job.erf
    local line lines=() expected=()
    for line in 'mpi|run' 'srun --ntasks-per-so|cket=' 'jsrun --erf_input jo|b.erf' 'run --stric|t' \
        'mpirun -genv A 1 --bind-to hw|thread' 'mpirun -n 1 app : --overs|ubscribe' \
        'mpirun -n 1 app --overs|' 'moab job-su|' 'moab clu|ster-query' 'ps --format j|son'; do
        lines+=("rankseat ${line%|*}")
        expected+=("rankseat ${line/|/}")
    done
    same "$(zsh_completes "${lines[@]}")" "$(printf '%s\n' "${expected[@]}")"
}

@test "the page of mpirun lists the options that its table has" {
    diff <("$PROGRAMS/option_table" mpirun) <(sed -n '/^| Option |/,/^$/{/./p}' "$SOURCE/docs/mpirun.md")
}
