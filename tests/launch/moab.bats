#!/usr/bin/env bats
# Moab's verbs when all goes well.
# shellcheck disable=SC2016,SC2153 # the jobs expand their own variables

load ../moab/local

@test "the whole story: submit, start, an MPI job, complete, cancel and purge" {
    same "$(node "$HERE" STATE CPROC APROC)" "Idle 2 2"
    comment='SID=Moab?SJID=Moab.1?SRMJID=Moab.1?' before=$EPOCHSECONDS
    submit Moab.1 WCLIMIT=600 TASKS=2 JNAME=demo TEMPLATE=DEFAULT "COMMENT=\"$comment\"" <<SCRIPT
#!/bin/bash
#PBS -l nodes=1:ppn=2
#PBS -l opsys=Rhel6
#PBS -l mem=512mb
#PBS -N demo
#PBS -l walltime=600
until [ -e go ]; do sleep 0.05; done
rankseat run --strict "$PROBE"
exit 3
SCRIPT
    submit Moab.2 <<<'sleep 600'
    submit Moab.3 <<<'touch never'
    same "$(job Moab.1 STATE UNAME GNAME JNAME WCLIMIT TASKS TEMPLATE COMMENT IWD EXEC)" \
        "Idle $ME $(id -gn) demo 600 2 DEFAULT $comment $WORK $WORK/spool/moab.job.Moab.1"
    same "$(job Moab.1 STARTTIME TASKLIST COMPLETETIME EXITCODE)" "- - - -"
    no_job_folders

    run -0 start_job Moab.1 "$HERE,$HERE"
    same "$output" ""
    same "$(job Moab.1 STATE TASKLIST COMPLETETIME EXITCODE)" "Running $HERE,$HERE - -"
    same "$(node "$HERE" STATE APROC)" "Busy 0"
    touch go
    eventually has_ended Moab.1
    same "$(job Moab.1 STATE EXITCODE)" "Completed 3"
    read -r queued started completed < <(job Moab.1 QUEUETIME STARTTIME COMPLETETIME)
    ((before - 1 <= queued && queued <= started && started <= completed && completed <= EPOCHSECONDS))
    run -0 cat demo.o1 demo.e1
    same "$(field cpus)" "0 1"

    start_job Moab.2
    same "$(node "$HERE" STATE APROC)" "Running 1"
    moab jobcancel Moab.2
    moab jobcancel Moab.3
    same "$(node "$HERE" STATE APROC)" "Idle 2"
    no_job_folders

    # An end is reported once, however late the query; Moab.1's has been.
    site KeepFinished=0
    run -0 moab workloadquery
    same "$(grep -o '^Moab..\|STATE=[A-Za-z]*\|EXITCODE=[-0-9]*' <<<"$output" | xargs)" \
        "Moab.2 STATE=Removed EXITCODE=-1 Moab.3 STATE=Removed EXITCODE=-1"
    prints_nothing moab workloadquery
    [ ! -e never ]
}

@test "an end that could not be written is not taken as seen" {
    site KeepFinished=0
    submit Moab.1 <<<true
    moab jobcancel Moab.1
    run -125 bash -c '"$0" moab workload-query >/dev/full' "$RANKSEAT"
    same "$(job Moab.1 STATE)" Removed
}

@test "two jobs have different seats, a launch stays on its job's, and a third job does not fit" {
    for id in 1 2 3; do
        submit "Moab.$id" <<SCRIPT
{ $MY_CPUS; cat "\$RANKSEAT_SEATS"; rankseat run $MY_CPUS; } | xargs >seats$id
sleep 600
SCRIPT
    done
    start_job Moab.1
    start_job Moab.2
    run -125 start_job Moab.3
    mentions "$output" "needs 1 processor, and 0 of 2 are free"
    eventually has_lines 1 seats1
    eventually has_lines 1 seats2
    same "$(cat seats1), $(cat seats2)" "0 $HERE 0 - 0, 1 $HERE 1 - 1"
    same "$(job Moab.3 STATE)" Idle
}

@test "the cluster query leaves out what the site reserves, and tells the truth about the rest" {
    printf 'CoreSpecCount=1\nMemSpecLimit=100\n' >reserved.conf
    whole=$(node "$HERE" CMEMORY)
    ((whole == $(awk '/MemTotal/ {sum += int($4 / 1024)} END {print sum}' /sys/devices/system/node/node*/meminfo)))
    same "$(RANKSEAT_CONFIG=reserved.conf node "$HERE" CPROC APROC CMEMORY)" "1 1 $((whole - 100))"
    same "$(node "$HERE" CSWAP CDISK ARCH NAME)" \
        "$(awk '/SwapTotal/ {print int($2 / 1024)}' /proc/meminfo) $(($(stat -fc '%b * %S' jobs) >> 20)) $(uname -m) $HERE"
    [[ $(node "$HERE" CPULOAD) =~ ^[0-9]+\.[0-9]+$ ]]

    site '[node n1-n2]' 'Topology=pack:2 core:3 pu:2' '[node n2]' CoreSpecCount=2
    same "$(moab clusterquery | grep -o '^n.\|CPROC=[0-9]*' | xargs)" "n1 CPROC=6 n2 CPROC=4"
    printf '[moab]\nNodes=n2\nProcessors=threads\n' >>site.conf
    same "$(moab clusterquery | grep -o '^n.\|CPROC=[0-9]*' | xargs)" "n2 CPROC=8"
}

@test "a script has Torque's variables and files, its own folder, and nothing of Moab's" {
    site 'Nodes=n[1-2]'
    mkdir inner
    export MOABS_SECRET=1
    run_job Moab.7 n2,n1,n2 JNAME=demo WCLIMIT=100 <<'SCRIPT'
#!/bin/sh -e
#PBS -q long -d inner -v A=1,"B=x y" -W umask=027
#PBS -V
echo $PBS_JOBID $PBS_JOBNAME $PBS_QUEUE $PBS_NP $PBS_NUM_NODES $PBS_NUM_PPN $PBS_WALLTIME
echo $PBS_ENVIRONMENT $PBS_O_WORKDIR $PBS_O_HOST $USER "$A,$B,$MOABS_SECRET" $(pwd) $(umask)
echo $(cat "$PBS_NODEFILE" "$RANKSEAT_SEATS" "$PBS_GPUFILE")
touch "$TMPDIR/file"
echo $(ls /proc/self/fd) $(sed -n 's/^Sig\(Blk\|Ign\).*\(.\{7\}\)$/\2/p' /proc/self/status)
SCRIPT
    same "$(cat demo.o7)" "Moab.7 demo long 3 2 2 100
PBS_BATCH $WORK $HERE $ME 1,x y, $WORK/inner 0027
n2 n2 n1 n2 0-1 - n1 0 -
0 1 2 3 0000000 0000000"
    mentions "$(cat demo.e7)" "-V has no effect"
    same "$(job Moab.7 STATE EXITCODE)" "Completed 0"
    no_job_folders
}

@test "output goes where the directives say, and msub's come first" {
    mkdir logs
    echo old >out.Moab.1
    both=$'\necho o; echo e >&2'
    run_job Moab.1 <<<$'#PBS -o out.$PBS_JOBID\n#PBS -e '"$HERE:$WORK/logs/"$'\n#PBS -o late -N x'"$both"
    same "$(cat out.Moab.1 logs/x.e1 | xargs)" "o e"
    run_job Moab.2 <<<"#PBS -j oe -N y$both"
    run_job Moab.3 <<<"#PBS -j eo -e joined$both"
    same "$(cat y.o2 joined | xargs)" "o e o e"
    [[ ! -e late && ! -e y.e2 ]]
}

@test "a job sees its own GPUs alone, and they are counted as in use" {
    site Nodes=n1 '[node n1]' 'GPU0-2=vendor=nvidia'
    show='echo "[$CUDA_VISIBLE_DEVICES]" $(cat "$PBS_GPUFILE" "$RANKSEAT_SEATS") >$PBS_JOBID; sleep 600'
    submit a <<<$'#PBS -l nodes=1:gpus=2\n'"$show"
    submit b <<<$'#PBS -l nodes=1:gpus=2\n'"$show"
    submit c <<<"$show"
    start_job a n1
    same "$(node n1 CRES ARES)" "gpus:3 gpus:1"
    run -125 start_job b n1
    mentions "$output" "needs 2 GPUs, and 1 of 3 are free"
    start_job c n1
    eventually has_lines 1 a
    eventually has_lines 1 c
    same "$(cat a); $(cat c)" "[0,1] n1-gpu0 n1-gpu1 n1 0 0-1; [] n1 1 -"
}

@test "a launch in a job hands out the job's GPU, which is not the node's first" {
    submit a <<<$'#PBS -l gpus=2\nsleep 600'
    for topology in '' 'Topology=core:2 pu:1'; do
        site "[node $HERE]" 'GPU0-2=vendor=nvidia' "$topology"
        same "$(node "$HERE" CRES)" gpus:3
        start_job a
        id=b${#topology}
        run_job "$id" <<<$'#PBS -l gpus=1 -o out -j oe\nrankseat run --gpus-per-task=1 printenv CUDA_VISIBLE_DEVICES'
        same "$(job "$id" EXITCODE) $(cat out)" "0 2"
    done
}

@test "suspend, resume and cancel reach every process, also one that came by a remote shell" {
    site Grace=1
    start_spreading Moab.1
    # As sshd would start it: not below the job, but with the job's variable.
    (PBS_JOBCOOKIE=$(cat cookie) sh -c 'echo $$ >>pids; exec sleep 600' 3>&- &)
    PBS_JOBCOOKIE=other sleep 600 3>&- &
    bystander=$!
    eventually has_lines 5 pids

    for _ in 1 2; do moab jobsuspend Moab.1; done
    same "$(job Moab.1 STATE) $(stopped pids)" "Suspended 5"
    for _ in 1 2; do moab jobresume Moab.1; done
    same "$(job Moab.1 STATE) $(stopped pids)" "Running 0"
    moab jobsuspend Moab.1
    for _ in 1 2; do moab jobcancel Moab.1; done
    all_gone pids
    same "$(job Moab.1 STATE EXITCODE)" "Removed -1"
    grep -q '^State:.S' "/proc/$bystander/status"
    kill "$bystander"
}

@test "what a script leaves behind ends with it, and a signal is its exit code" {
    site Grace=0
    { spreading_script | sed '$d' && echo 'until [ $(wc -l <pids) = 3 ]; do sleep 0.05; done; kill -USR1 $$'; } | run_job Moab.1
    all_gone pids
    same "$(job Moab.1 STATE EXITCODE)" "Completed 138"
}

@test "the wall-clock limit can be changed, and ends every process" {
    site Grace=0
    start_spreading Moab.1 "" WCLIMIT=600
    moab jobmodify -j Moab.1 --decrement WCLimit=9:59
    eventually has_ended Moab.1
    all_gone pids
    same "$(job Moab.1 STATE EXITCODE WCLIMIT)" "Removed 124 1"
    mentions "$(cat Moab.1.e1)" "job Moab.1 was ended: its wall-clock limit has passed"
}

@test "a suspended job lends its processors, and its wall clock stands still" {
    site Grace=0
    start_spreading Moab.1 "$HERE,$HERE" WCLIMIT=600
    moab jobsuspend Moab.1
    moab jobmodify Moab.1 WCLimit=1
    same "$(node "$HERE" STATE APROC)" "Running 2"
    submit Moab.2 <<<'sleep 600'
    start_job Moab.2
    run -125 moab jobresume Moab.1
    mentions "$output" "another job still runs"
    sleep 1.2
    moab jobcancel Moab.2
    same "$(job Moab.1 STATE)" Suspended
    moab jobmodify Moab.1 --clear WCLimit
    moab jobresume Moab.1
    (($(job Moab.1 SUSPENDTIME) >= 1))
}

@test "a requeued job is Idle, runs again, and adds to its output" {
    submit Moab.1 <<<'echo run; echo $$ >>pids; [ $(wc -l <pids) = 2 ] || sleep 600'
    start_job Moab.1
    eventually has_lines 1 pids
    for _ in 1 2; do moab jobrequeue Moab.1; done
    all_gone pids
    same "$(job Moab.1 STATE STARTTIME TASKLIST EXITCODE)" "Idle - - -"
    start_job Moab.1
    eventually job_is Moab.1 Completed
    same "$(xargs <Moab.1.o1)" "run run"
}

@test "job-modify changes what is reported, and a held job does not start" {
    submit Moab.1 WCLIMIT=60 <<<$'#PBS -A old\ntrue'
    same "$(job Moab.1 ACCOUNT)" old
    moab jobmodify -j Moab.1 --set 'Account="big one"' --set Hold=User --increment wclimit=1:00
    moab jobmodify Moab.1 QOS=high 'JobName="two' 'words"'
    same "$(job Moab.1 STATE ACCOUNT QOS JNAME WCLIMIT)" "Hold big one high two words 120"
    run -125 start_job Moab.1
    mentions "$output" "on hold"
    moab jobmodify -j Moab.1 --clear Hold --clear Account
    same "$(job Moab.1 STATE ACCOUNT)" "Idle -"
}

@test "resource-create adds nodes, and system-modify changes what is reported of them" {
    for _ in 1 2; do moab resourcecreate node 'x[1-2]' FEATURE=a:b; done
    same "$(moab clusterquery | cut -d' ' -f1 | xargs)" "$HERE x1 x2"
    moab systemmodify "x2,$HERE" --set state=drained 'MESSAGE="fan #2: broken"' 'GMETRIC[Temp]=73.07' os=Rhel7
    same "$(node x2 STATE CPROC FEATURE MESSAGE 'GMETRIC[TEMP]' OS)" "Drained 2 a:b fan #2: broken 73.07 Rhel7"
    submit Moab.1 <<<'sleep 600'
    run -125 start_job Moab.1 x2
    mentions "$output" "out of service"

    moab systemmodify x2 STATE=Idle --clear MESSAGE OS
    start_job Moab.1 x2
    same "$(node x2 STATE MESSAGE OS)" "Running - linux"
    run -125 moab systemmodify x1,x2 --remove
    moab systemmodify x1 --remove
    same "$(moab clusterquery | cut -d' ' -f1 | xargs)" "$HERE x2"
}

@test "a repeated submit or start does no harm" {
    submit Moab.1 <<<'echo ran >>runs; until [ -e go ]; do sleep 0.05; done'
    again=(jobsubmit NAME=Moab.1 "UNAME=$ME" "EXEC=$WORK/spool/moab.job.Moab.1")
    moab "${again[@]}"
    for _ in 1 2; do start_job Moab.1; done
    moab "${again[@]}"
    touch go
    eventually job_is Moab.1 Completed
    start_job Moab.1
    moab jobcancel Moab.1
    same "$(job Moab.1 STATE EXITCODE) $(cat runs)" "Completed 0 ran"
}

@test "moab config names an executable for each verb, none of them setuid, and the store is private" {
    grep -qxF 'RMCFG[rankseat] TYPE=NATIVE' moab.cfg
    grep -qxF 'RMCFG[rankseat] ADMINEXEC=jobsubmit' moab.cfg
    for key in clusterquery workloadquery job{submit,start,cancel,modify,suspend,resume,requeue} resourcecreate systemmodify; do
        [[ -x $(url "$key") && ! -u $(url "$key") && $(url "$key") == /* ]]
    done
    same "$(stat -c %a state/moab state/moab/store.db | xargs)" "700 600"
    rankseat moab --config site.conf workload-query
}
