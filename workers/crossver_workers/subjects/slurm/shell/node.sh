# shellcheck shell=bash
# node.sh NAME HOST SUPERVISOR COMMAND... joins the bridge from a new network and UTS namespace, and execs the command.
# HOST is the last part of the node's IP address.
set -e
STATE=${0%/*}
name=$1 host=$2 supervisor=$3
shift 3

# A node's processes are found by their network namespace. This process identifies it even after slurmd has exited.
read -r <>"$STATE/never" &
echo $! >"$STATE/keeper-$name"

# A site's node may have an underscore in its name, which hostname refuses. Its slurmd is told its name.
hostname "${name//_/-}"
# The hardware address follows the network address, so no neighbour's ARP cache is wrong after a restart.
printf -v hardware '02:00:00:00:00:%02x' "$host"
# With one index on both ends, the kernel would take up to a second to notice that the link is up.
ip -batch - <<END
link add eth0 index $((host + 100)) address $hardware type veth peer name host$host netns $supervisor
address add 192.0.2.$host/24 dev eth0
link set lo up
link set eth0 up
END
nsenter --net="/proc/$supervisor/ns/net" ip link set "host$host" master cluster up

exec "$@"
