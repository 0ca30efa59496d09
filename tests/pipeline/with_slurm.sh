#!/usr/bin/env bash
# Usage: with_slurm.sh STATE_FOLDER COMMAND...
# Runs the command beside a one-node SLURM that has only a loopback network, and ends with the command.
set -euo pipefail
if [ -z "${IN_NAMESPACES:-}" ]; then
  IN_NAMESPACES=1 exec unshare --mount --net --pid --fork --kill-child --mount-proc bash "$0" "$@"
fi
state=$1
shift

ip link set lo up
# Without a second address, getaddrinfo takes the machine to have no IPv4 at all.
ip address add 127.0.0.2/8 dev lo
mount -t tmpfs tmpfs /run
mkdir -p /run/munge "$state/controller" "$state/node"
head -c 1024 /dev/urandom > /run/munge/key
chmod 600 /run/munge/key
munged --force --key-file /run/munge/key --log-file "$state/munge.log" --seed-file /run/munge/seed

mount -t tmpfs tmpfs /etc/slurm
cat > /etc/slurm/slurm.conf << EOF
ClusterName=test
SlurmctldHost=localhost
SlurmUser=root
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
SelectType=select/cons_tres
SelectTypeParameters=CR_Core
SchedulerParameters=batch_sched_delay=0
SlurmdParameters=config_overrides
ReturnToService=2
StateSaveLocation=$state/controller
SlurmdSpoolDir=$state/node
SlurmctldLogFile=$state/controller.log
SlurmdLogFile=$state/node.log
JobCompType=jobcomp/filetxt
JobCompLoc=$state/jobs.log
NodeName=localhost NodeAddr=127.0.0.1 CPUs=2 RealMemory=16000
PartitionName=main Nodes=localhost Default=YES State=UP
EOF
slurmctld
slurmd -N localhost
timeout 60 bash -c 'until sinfo --noheader --format %T | grep -qx idle; do sleep 0.5; done'
"$@"
