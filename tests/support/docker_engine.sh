#!/bin/sh
# Runs Docker's engine with userns-remap, as the first process of new namespaces. It leaves nothing outside FOLDER.
# Usage: unshare --net --mount --pid --fork --mount-proc docker_engine.sh FOLDER FIRST_ID CGROUP
# Standard input is a pipe from the tests. Its end stops the engine, and the kernel then ends all the rest.
set -eu

folder=$1 first=$2 cgroup=$3

# These hide the machine's own engine and its settings, and take what this one writes.
mkdir -p "$folder/etc" "$folder/etc-work"
mount -t overlay -o "lowerdir=/etc,upperdir=$folder/etc,workdir=$folder/etc-work" overlay /etc
mount -t tmpfs tmpfs /run
rm -rf /etc/docker /etc/containerd /etc/resolv.conf /etc/subuid /etc/subgid
echo "nobody:$first:65536" | tee /etc/subuid >/etc/subgid
echo "nogroup:$first:65536" >>/etc/subgid
# This is where slirp4netns answers.
echo 'nameserver 10.0.2.3' >/etc/resolv.conf
ip link set lo up

printf 'version = 2\ndisabled_plugins = ["io.containerd.grpc.v1.cri", "io.containerd.internal.v1.opt"]\n' >/run/containerd.toml
containerd --config /run/containerd.toml --root "$folder/containerd" >&2 </dev/null &
dockerd --host "unix://$folder/socket" --data-root "$folder/data" --containerd /run/containerd/containerd.sock \
    --userns-remap nobody:nogroup --exec-opt native.cgroupdriver=cgroupfs --cgroup-parent "/$cgroup" \
    --default-ulimit nofile=1024:4096 >&2 </dev/null &
engine=$!

echo started
read -r _ || true
kill "$engine"
wait "$engine"
