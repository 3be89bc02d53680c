#!/bin/sh
# Runs a command beside a one-node Slurm. Start it as root in network and host-name namespaces of
# its own, so that the daemons can listen on nothing but loopback.
set -eu
ip link set lo up
ip address add 127.0.0.2/8 dev lo # with only 127.0.0.1, glibc takes IPv4 for unconfigured
hostname localhost
state=$(mktemp -d)
chmod 755 "$state"
head -c 128 /dev/urandom >"$state/key"
chmod 600 "$state/key"
export SLURM_CONF="$state/slurm.conf"
cat >"$SLURM_CONF" <<CONF
ClusterName=test
SlurmctldHost=localhost(127.0.0.1)
AuthInfo=socket=$state/munge
StateSaveLocation=$state
SlurmdSpoolDir=$state
SlurmctldPidFile=$state/slurmctld.pid
SlurmdPidFile=$state/slurmd.pid
ProctrackType=proctrack/pgid
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SlurmdParameters=config_overrides
NodeName=localhost NodeAddr=127.0.0.1 CPUs=2
PartitionName=all Nodes=localhost Default=YES State=UP
CONF
munged --foreground --force --key-file="$state/key" --socket="$state/munge" --pid-file="$state/munged.pid" --seed-file="$state/seed" >"$state/log" 2>&1 &
daemons=$!
trap 'status=$?; [ $status = 0 ] || cat "$state/log"; kill $daemons; wait; rm -rf "$state"' EXIT
while [ ! -S "$state/munge" ]; do sleep 0.1; done
slurmctld -D >>"$state/log" 2>&1 &
daemons="$daemons $!"
slurmd -D >>"$state/log" 2>&1 &
daemons="$daemons $!"
timeout 30 sh -c 'until sinfo -h -o %t | grep -q idle; do sleep 0.2; done'
timeout 120 "$@"
