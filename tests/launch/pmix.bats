#!/usr/bin/env bats
# The PMIx server's keys and services, for plain clients and for Open MPI.
# shellcheck disable=SC2016,SC2317 # ranks expand their own variables; checks are called by name

load ../helpers
load ../pmix-server/libraries

CLIENT=$BUILD/tests/pmix-server/client

@test "any rank's place is answered" {
    needs hwloc-calc
    run -0 rankseat run -O -n 1 "$CLIENT" get : -n 2 "$CLIENT" get \
        pmix.{cpuset,locstr,lrank,nrank,appnum,hname,lpeers}
    same "$(field cpuset)" "hwloc:0 hwloc:1 hwloc:0"
    same "$(field lrank); $(field nrank); $(field appnum)" "0 1 2; 0 1 2; 0 1 1"
    same "$(field hname)" "$(hostname) $(hostname) $(hostname)"
    same "$(field lpeers)" "0,1,2 0,1,2 0,1,2"
    mentions "$(field locstr)" ":HT$(hwloc-calc --disallowed --pi -I pu pu:1):NM"
}

@test "only an oversubscribed node has the key that makes Open MPI 5 yield" {
    run -0 rankseat run -n 2 "$CLIENT" oversubscribed
    same "$(sorted)" "missing; missing"
    run -0 rankseat run -O -n 3 "$CLIENT" oversubscribed
    same "$(sorted)" "done; done; done"
}

@test "ranks count from 0 in their package" {
    run -0 rankseat run -O -n 3 --cpu-bind=map_cpu:1 "$CLIENT" get pmix.pkgrank
    same "$(field pkgrank)" "0 1 2"
}

@test "the rankseat keys of any rank equal that rank's variables" {
    run -0 rankseat run -n 2 --topology "$TOPOLOGIES/gpus.xml" --cpu-bind=map_cpu:1,0 --gpus-per-task=1 sh -c \
        'echo "rank=$RANKSEAT_RANK cpus=$RANKSEAT_CPUS gpus=$RANKSEAT_GPUS numa_nodes=$RANKSEAT_NUMA_NODES" >&2
        "$0" get rankseat.cpus rankseat.gpus rankseat.numa_nodes >keys.$RANKSEAT_RANK' "$CLIENT"
    same "$(cat keys.1)" "$(grep ^rank= <<<"$output" | sort)"
    same "$(field gpus | wc -w) $(field cpus)" "2 1 0"
}

@test "the distance to each network device is answered" {
    needs lstopo-no-graphics
    local device
    device=$(lstopo-no-graphics --only osdev | sed -n 's/^Net "\(.*\)"/\1/p' | head -1)
    [ -n "$device" ] || skip "needs a network device"
    run -0 rankseat run -n 2 "$CLIENT" get pmix.dev.dist
    same "$(field dist | grep -o "\b$device@[0-9]" | wc -l)" 2
}

@test "a client takes the topology from the server" {
    needs hwloc-calc
    run -0 rankseat run -n 1 env HWLOC_SYNTHETIC=pu:777 "$CLIENT" topology
    same "$output" "cpus=$(hwloc-calc --disallowed -N pu all)"
}

@test "the process table holds each rank's process" {
    run -0 rankseat run -n 2 "$CLIENT" table
    same "$(field rows); $(field own_pid); $(field program)" "2 2; yes yes; $CLIENT $CLIENT"
}

@test "each app is a process set" {
    run -0 rankseat run -O -n 1 "$CLIENT" sets : -n 2 "$CLIENT" sets
    same "$(field count); $(field members)" "2 2 2; 0 12 12"
    mentions "$output" "names=rankseat://app/0,rankseat://app/1 "
}

@test "each app's working folder is its own" {
    mkdir inner
    run -0 rankseat mpirun -n 1 "$CLIENT" folder : -n 1 -wdir inner "$CLIENT" folder
    same "$(field folder)" "$PWD $(realpath inner)"
}

@test "a lookup waits for its name, or for its time limit" {
    run -0 rankseat run -n 2 "$CLIENT" names
    same "$(sorted)" "first=elm second=missing theft=missing kept=oak; never=late again=taken"
}

@test "each group gets a number of its own" {
    run -0 rankseat run -O -n 4 "$CLIENT" group
    same "$(field made) $(field ended)" "done done done done done done done done"
    local numbers
    read -ra numbers <<<"$(field number)"
    same "${numbers[*]:0:2}" "${numbers[*]:2:2}"
    [ "${numbers[0]}" != "${numbers[1]}" ]
}

@test "what is not served is refused at once" {
    run -0 rankseat run -n 1 "$CLIENT" unserved
    same "$output" "allocate=unsupported control=unsupported query=unsupported \
connect=unsupported get=missing"
}

@test "the launcher listens on loopback alone, and leaves no address for tools" {
    PMIX_MCA_ptl_base_remote_connections=1 start -n 1 sh -c \
        '"$0" table && ls "$PMIX_SERVER_TMPDIR" >files && echo done && exec sleep 100' "$CLIENT"
    eventually has_lines 2 out
    local sockets
    sockets=$(find "/proc/${launcher:?}/fd" -lname 'socket:*' -printf '%l\n' | tr -dc '0-9\n')
    same "$(awk '$4 == "0A" {print $10, $2}' /proc/net/tcp{,6} | grep -wF "$sockets" |
        sed 's/.* //; s/:.*//' | xargs)" "0100007F 0100007F 0100007F"
    signal_launcher TERM
    finish
    run -1 grep -E 'tool|pmix.sys' files
}

@test "a setting that libpmix rejects is refused before any rank starts" {
    PMIX_MCA_gds=nonsense run -125 rankseat run -n 1 touch started
    mentions "$output" "the PMIx server cannot start"
    [ ! -e started ]
}

@test "the example prints every rank's seat" {
    run -0 rankseat run -n 2 "$BUILD/examples/pmix/seats"
    mentions "${lines[1]}" "rank 1, host $(hostname), CPUs 1, NUMA nodes "
}

@test "Open MPI publishes names, and connects ranks through a port" {
    check() {
        run -0 rankseat run -n 2 "$FEATURES" names
        same "$(field before) $(field after)" "the-port the-port none none"
        run -0 rankseat run -n 2 "$FEATURES" meet
        same "$(field met)" "1 0"
    }
    under_each "openmpi4 openmpi5" check
}

@test "Open MPI 5's sessions make communicators of all ranks or some" {
    use_library openmpi5
    run -0 rankseat run -O -n 4 "$FEATURES" session
    same "$(field sum)" "6 6 6 6"
    run -0 rankseat run -O -n 4 "$FEATURES" half-session
    same "$(field size) $(field sum)" "2 2 2 2"
}

@test "1,024 clients join under a soft limit of 1,024 descriptors, and each keeps that limit" {
    needs_descriptors 6000
    ulimit -Sn 1024
    run -0 rankseat run -O -n 1024 bash -c 'exec 5<>"/dev/tcp/${PMI_PORT/://}"
        printf "cmd=%s\n" "initack pmiid=$PMI_ID" barrier_in >&5
        for _ in 1 2 3 4 5; do read -r reply <&5; done
        echo cmd=finalize >&5; read -r <&5
        [ "$PMI_RANK" != 1023 ] || "$0" || exit
        echo "$reply" "$(ulimit -Sn)"' "$BUILD/examples/pmix/seats"
    same "$(grep -cx 'cmd=barrier_out 1024' <<<"$output")" 1024
}
