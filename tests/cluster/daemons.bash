# Three nodes, n1 to n3, under a real Slurm and behind a stand-in for ssh. Each has its own host name,
# /tmp and /dev/shm. They share the guest's eight CPUs, the checkout and /run/work.

CLUSTER=/run/cluster
NODES=(n1 n2 n3)

make_node() {
    local node=$CLUSTER/$1
    mkdir -p "$node/spool"
    echo 0-7 >"$node/cpus"
    # shellcheck disable=SC2016 # the inner shell expands them
    unshare --uts --mount sh -ec '
        hostname "$1"
        mount --bind "$PWD" /run/checkout
        mount -t tmpfs tmp /tmp
        mount -t tmpfs shm /dev/shm
        mkdir -p "$2" && mount --bind /run/checkout "$2"
        sleep infinity &
        echo $! >"$3/holder"' sh "$1" "$PWD" "$node"
}

start_slurmd() {
    "$CHECKOUT/tests/cluster/remote-shell" "$1" "SLURM_CONF=$SLURM_CONF slurmd -N $1" </dev/null >/dev/null 2>&1 3>&-
}

write_slurm_conf() {
    printf '%s\n' ClusterName=test SlurmctldHost=guest SlurmUser=root MailProg=/bin/true \
        "StateSaveLocation=$CLUSTER" "SlurmctldLogFile=$CLUSTER/controller.log" \
        "SlurmdSpoolDir=$CLUSTER/%n/spool" "SlurmdPidFile=$CLUSTER/%n/pid" "SlurmdLogFile=$CLUSTER/%n/log" \
        ProctrackType=proctrack/linuxproc TaskPlugin=task/affinity \
        SelectType=select/cons_tres SelectTypeParameters=CR_Core MessageTimeout=60 ReturnToService=2 \
        'NodeName=n[1-3] Port=7001-7003 Sockets=2 CoresPerSocket=2 ThreadsPerCore=2 RealMemory=1000' \
        'PartitionName=test Nodes=ALL Default=YES' >"$SLURM_CONF"
    # No cgroup is used, but the plugin for version 2 would look for systemd.
    echo CgroupPlugin=cgroup/v1 >"$CLUSTER/cgroup.conf"
}

nodes_are_idle() {
    [ "$(sinfo --noheader --states=idle --format=%D 2>/dev/null)" = "${#NODES[@]}" ]
}

start_cluster() {
    [ "$(uname -n)" = guest ] || { echo "the test cluster starts only in the guest" >&2 && return 1; }
    export CHECKOUT=$PWD SLURM_CONF=$CLUSTER/slurm.conf PATH=$PATH:$OPENMPI5/bin TMPDIR=/run/work
    mkdir -p "$CLUSTER" /run/{munge,checkout,work}
    echo "$PATH" >"$CLUSTER/path"

    # MPI libraries will not use the loopback interface between hosts.
    ip address add 192.0.2.1/24 dev dummy0 && ip link set dummy0 up
    # Hydra would take 127.0.1.1 for the launching host.
    printf '%s\n' '127.0.0.1 localhost' '192.0.2.1 guest' 127.0.2.{'1 n1','2 n2','3 n3'} >"$CLUSTER/hosts"
    mount --bind "$CLUSTER/hosts" /etc/hosts

    write_slurm_conf
    mungekey --keyfile="$CLUSTER/key"
    munged --force --key-file="$CLUSTER/key" --log-file="$CLUSTER/munge.log" --seed-file="$CLUSTER/seed"
    slurmctld
    for node in "${NODES[@]}"; do
        make_node "$node" && start_slurmd "$node" || return
    done
    until nodes_are_idle; do
        ((SECONDS < 180)) || { tail "$CLUSTER"/{controller.log,n?/log} && return 1; }
        sleep 0.5
    done
}
