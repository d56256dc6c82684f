# Plays Moab's part. The verbs are run through the URLs that "rankseat moab config" prints.
# shellcheck disable=SC2034,SC2154,SC2119,SC2120 # variables for the tests, and those that bats sets

ME=$(id -un)
HERE=$(uname -n)

# In a new folder under $1 that other users can enter, unlike the one that bats makes.
set_up_moab() {
    enter_empty_folder
    WORK=$(mktemp -d "$1/moab-test.XXXXXX")
    chmod 755 "$WORK"
    cd "$WORK" || return
    mkdir spool hosts
    mkdir -m 1777 jobs
    export RANKSEAT_STATE_DIR=$WORK/state RANKSEAT_CONFIG=$WORK/site.conf
    site
    "$RANKSEAT" moab config >moab.cfg
}

tear_down_moab() {
    local id
    [ -d "${WORK:-}" ] && cd "$WORK" || return 0
    site
    for id in $(moab workloadquery | awk '/STATE=(Running|Suspended)/ {print $1}'); do
        moab jobcancel "$id"
    done
    cd / && rm -rf "$WORK"
}

# Writes the site file. Each argument is one more line, at first under [moab].
site() {
    printf '%s\n' "RemoteShell=${REMOTE_SHELL:-$SOURCE/tests/moab/remote-shell $WORK/hosts}" '[moab]' \
        AllowRootJobs=yes "JobFolder=$WORK/jobs" "NodeTimeout=$PATIENCE" "$@" >"$WORK/site.conf"
}

url() {
    [[ $(<"$WORK/moab.cfg") =~ "RMCFG[rankseat] ${1^^}URL=exec://"([^$'\n']*) ]] && echo "${BASH_REMATCH[1]}"
}

moab() {
    within_time "$(url "$1")" "${@:2}"
}

# submit ID [KEY=VALUE]... <SCRIPT, as the user $AS. Moab then deletes the spool file.
submit() {
    local spool=$WORK/spool/moab.job.$1 user=${AS:-$ME} status=0 reply
    cat >"$spool"
    chown "$user" "$spool"
    chmod 500 "$spool"
    reply=$(moab jobsubmit "UNAME=$user" "NAME=$1" "GNAME=$(id -gn "$user")" "IWD=${IWD:-$WORK}" \
        "EXEC=$spool" "${@:2}") || status=$?
    rm -f "$spool"
    same "$reply" "" && return "$status"
}

start_job() {
    moab jobstart "$1" "${2:-$HERE}" "${AS:-$ME}"
}

# attributes QUERY ID NAME...: their values, with "-" for one that is not reported.
attributes() {
    local reply
    reply=$(moab "$1") && reply=$(awk -f "$SOURCE/tests/moab/wiki.awk" <<<"$reply") || return
    awk -F '\t' -v id="$2" -v names="${*:3}" '
        $1 == id { value[$2] = $3 }
        END {
            count = split(names, name, " ")
            for (i = 1; i <= count; i++)
                printf "%s%s", name[i] in value ? value[name[i]] : "-", i < count ? " " : "\n"
        }' <<<"$reply"
}

job() {
    attributes workloadquery "$@"
}

node() {
    attributes clusterquery "$@"
}

job_is() {
    [ "$(job "$1" STATE)" = "$2" ]
}

has_ended() {
    [ "$(job "$1" COMPLETETIME)" != - ]
}

# Submits, starts on the task list $2, and waits for the end.
run_job() {
    submit "$1" "${@:3}" && start_job "$1" "${2:-}" && eventually has_ended "$1"
}

# The script of a job that writes the pids of 4 processes into the file "pids". They are itself and
# three that try to get away: by a session, by a clean environment, and by ignoring SIGTERM.
spreading_script() {
    cat <<'SCRIPT'
#!/bin/sh
echo "$PBS_JOBCOOKIE" >cookie
stay='echo $$ >>pids; exec sleep 600'
(setsid sh -c "$stay" &)
env -i sh -c "$stay" &
sh -c "trap '' TERM; $stay" &
eval "$stay"
SCRIPT
}

start_spreading() {
    spreading_script | submit "$1" "${@:3}"
    start_job "$1" "${2:-}"
    eventually has_lines 4 pids
}

# How many processes of the file $1 are stopped.
stopped() {
    local pids
    mapfile -t pids <"$1" && pids=("${pids[@]/#//proc/}") && cat "${pids[@]/%//status}" >states || return
    awk '/^State:.T/ {count++} END {print count + 0}' states
}

parent_of() {
    sed -n 's/^PPid:\t//p' "/proc/$1/status"
}

# Sets $agent and $supervisor, from the processes of a job on this machine that start_spreading began.
find_keepers() {
    agent=$(head -1 pids)
    until [[ $(tr '\0' ' ' <"/proc/$agent/cmdline") == *"rankseat-moab agent " ]]; do
        agent=$(parent_of "$agent")
        ((agent > 1)) || return
    done
    supervisor=$(parent_of "$agent")
    ((supervisor > 1)) && grep -q supervise "/proc/$supervisor/cmdline"
}

no_job_folders() {
    prints_nothing ls -A "$WORK/jobs"
}
