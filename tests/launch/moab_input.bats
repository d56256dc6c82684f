#!/usr/bin/env bats
# Moab's verbs with awkward text, wrong arguments, and files that are not the job's to touch.
# shellcheck disable=SC2016,SC2034,SC2116,SC2153,SC2030,SC2031 # the jobs expand their own variables

load ../moab/local

# Jobs then run as nobody, in a folder of that user's. "secret" is root's alone.
as_nobody() {
    [ "$EUID" = 0 ] || skip "needs root, to run jobs as another user"
    AS=nobody IWD=$WORK/home
    install -d -o nobody home
    echo 'echo the-password' >secret
    chmod 660 secret
    touch -d 2001-01-01 secret
    untouched=$(stat -c '%x %y %z %s' secret)
}

secret_is_safe() {
    same "$(stat -c '%x %y %z %s' secret)" "$untouched"
    run -1 grep -r the-password state home jobs
}

@test "a job has its user's identity, and none of root's groups" {
    as_nobody
    run_job Moab.1 <<<'id -u; id -ru; id -G; echo $HOME $SHELL; stat -c %U "$TMPDIR" "$0"'
    same "$(xargs <home/Moab.1.o1)" "$(id -u nobody) $(id -u nobody) $(id -G nobody) $(echo ~nobody) /bin/sh nobody nobody"
    same "$(stat -c %U home/Moab.1.o1)" nobody
    run -125 moab jobsubmit NAME=Moab.2 UNAME=nobody GNAME=root EXEC=/dev/null
    mentions "$output" "nobody is not in the group root"
}

@test "an EXEC that its user may not read is refused, and stays unread" {
    as_nobody
    ln -s "$WORK/secret" home/link
    for path in "$WORK/secret" "$WORK/home/link" "$WORK/state/moab/store.db"; do
        run -125 moab jobsubmit NAME=Moab.1 UNAME=nobody "EXEC=$path"
        same "$output" "rankseat: cannot read $path: Permission denied"
    done
    prints_nothing moab workloadquery
    secret_is_safe
}

@test "a job whose output or folder its user may not touch fails, and changes no file" {
    as_nobody
    mkdir -m 700 private
    ln -s "$WORK/secret" home/Moab.3.o3
    install -o nobody <(echo mine) home/kept
    id=0
    for directive in "-o $WORK/secret" "-o kept -e ../secret" "-q linked" "-o $WORK/new" "-d $WORK/private"; do
        run_job "Moab.$((++id))" <<<"#PBS $directive"$'\ntouch ~nobody/ran '"$WORK/home/ran"
        [[ $(job "Moab.$id" STATE EXITCODE MESSAGE) == "Removed 125 $HERE: cannot "*": Permission denied" ]]
    done
    IWD=$WORK/private run_job Moab.9 <<<"touch $WORK/home/ran"
    same "$(job Moab.9 STATE EXITCODE)" "Removed 125"
    mentions "$(cat home/Moab.1.e1)" "cannot write $WORK/secret"
    same "$(cat home/kept)" mine
    [[ ! -e new && ! -e home/ran ]]
    secret_is_safe
}

@test "no job runs as root unless the site file allows it" {
    echo true >script
    run -125 rankseat moab --config /dev/null job-submit NAME=Moab.1 UNAME=root EXEC=script
    mentions "$output" "AllowRootJobs=yes"
    [ "$EUID" = 0 ] || return 0
    submit Moab.1 <script
    site AllowRootJobs=no
    run -125 start_job Moab.1
    same "$(job Moab.1 STATE)" Idle
}

@test "names, comments and paths stay text in the reply, in SQL, in file names and on the way to a node" {
    site Nodes=n1
    IWD=$WORK/$'a b;\'$(touch x)` #%41\xe9'
    mkdir "$IWD"
    name="../ERROR'); DROP TABLE jobs;-- \$(touch y)#Moab.9 STATE=Idle"
    run_job Moab.1 n1 "JNAME=$name" $'COMMENT=a:b" EXITCODE=7\nMoab.8 STATE=Idle\\' <<<'echo "$PBS_JOBNAME"; pwd'
    same "$(job Moab.1 JNAME)" "$name"
    same "$(LC_ALL=C job Moab.1 IWD)" "$IWD"
    same "$(job Moab.1 STATE EXITCODE COMMENT)" "Completed 0 a:b? EXITCODE=7?Moab.8 STATE=Idle?"
    same "$(job Moab.8 STATE) $(job Moab.9 STATE)" "- -"
    same "$(cat "$IWD/_._ERROR"*.o1)" "$name"$'\n'"$IWD"
    prints_nothing find . -name x -o -name y
}

@test "a script from Windows runs as a clean one, and any other keeps its bytes" {
    printf '\xef\xbb\xbf#!/bin/sh\r\n\r\n# why\r\n\t#PBS\t-o  out \r\necho one\r\n#PBS -o late\r\necho two' | run_job Moab.1
    same "$(cat out)" $'one\ntwo'
    printf '#PBS -o out\nprintf "a\rb"\n' | run_job Moab.2
    same "$(cat out)" $'a\rb'
    run_job Moab.3 <<<'#!/no/such/shell'
    same "$(job Moab.3 EXITCODE MESSAGE)" "125 $HERE: cannot run /no/such/shell: No such file or directory"
}

@test "a bad argument or an unknown job gets a message and a status, and changes nothing" {
    submit Moab.1 WCLIMIT=60 <<<true
    echo true >script
    printf 'a\0b' >binary
    printf '#!/bin/sh\n#PBS -l nodes=2:ppn=x\n' >wrong
    echo '#PBS -l gres=matlab:1+gpus:2' >joined
    truncate -s 5M huge
    mkfifo fifo
    before=$(cksum <state/moab/store.db)
    set -f
    while IFS='|' read -r arguments message; do
        # shellcheck disable=SC2086
        run -125 --separate-stderr rankseat moab $arguments </dev/null
        # shellcheck disable=SC2154
        mentions "$stderr" "$message"
        same "$output$(cksum <state/moab/store.db)" "$before"
    done <<CASES
|needs a verb
job-stop Moab.1|"job-stop" is not a verb
workload-query x|usage: rankseat moab workload-query
job-submit NAME=a UNAME=$ME|are all needed
job-submit NAME=a UNAME=$ME EXEC=script stray|expected NAME=VALUE, not "stray"
job-submit NAME=a UNAME=$ME EXEC=script UNAME=root|UNAME is given twice
job-submit NAME=../a UNAME=$ME EXEC=script|expected an ID
job-submit NAME=Moab.1 UNAME=$ME EXEC=script|there is another job
job-submit NAME=a UNAME=no-such-user EXEC=script|there is no user
job-submit NAME=a UNAME=$ME EXEC=script WCLIMIT=1h|WCLIMIT: expected seconds
job-submit NAME=a UNAME=$ME EXEC=script TASKS=0|TASKS: expected a whole number
job-submit NAME=a UNAME=$ME EXEC=script IWD=here|IWD: expected a path from /
job-submit NAME=a UNAME=$ME EXEC=gone|No such file
job-submit NAME=a UNAME=$ME EXEC=fifo|as a plain file
job-submit NAME=a UNAME=$ME EXEC=binary|NUL bytes
job-submit NAME=a UNAME=$ME EXEC=huge|limit of 4 MiB
job-submit NAME=a UNAME=$ME EXEC=wrong|wrong:2:6: #PBS -l: expected a whole number
job-submit NAME=a UNAME=$ME EXEC=joined|expected % between resources
job-start Moab.1 $HERE|usage:
job-start Moab.9 $HERE $ME|there is no job "Moab.9"
job-start Moab.1 $HERE,-oX $ME|there is no node "-oX"
job-start Moab.1 $HERE, $ME|there is no node ""
job-start Moab.1 $HERE other|belongs to $ME
job-start Moab.1 $HERE,$HERE,$HERE $ME|needs 3 processors
job-cancel Moab.9|there is no job
job-requeue Moab.9|there is no job
job-suspend Moab.1|Moab.1 is Idle
job-resume Moab.1|Moab.1 is Idle
job-modify -j Moab.1|expected something to change
job-modify Moab.1 Account=a Colour=red|Colour: cannot be changed
job-modify Moab.1 --add Account=a|not "--add"
job-modify Moab.1 --decrement WCLimit=60|would leave a limit of 0
resource-create storage x|the only type of resource is node
resource-create node x,-oX|is not a host name
resource-create node x;y|expected host names
resource-create node x CPROC=9|CPROC: cannot be set
resource-create node x[1-5000]|past the limit of 4096
system-modify $HERE,x STATE=Down|there is no node "x"
system-modify $HERE STATE=Asleep|expected Down, Drained
system-modify $HERE --remove|must be removed there
CASES
    set +f
}
