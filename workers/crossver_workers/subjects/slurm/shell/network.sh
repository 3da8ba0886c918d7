# shellcheck shell=bash
# These functions give the cluster's hosts their addresses and names. They need settings.sh.

FIRST_ADDRESS=${ADDRESS_OF[${NODES[0]}]} LAST_ADDRESS=254
NEXT_ADDRESS=$FIRST_ADDRESS
declare -A RESOLVES

make_network() {
    local name
    printf '%s\n' 'link set lo up' 'link add cluster address 02:00:00:00:00:01 type bridge' \
        "address add 192.0.2.$CONTROLLER_ADDRESS/24 dev cluster" 'link set cluster up' | ip -batch - ||
        fault 'cannot make a network'
    # Older versions write each message to slurmdbd in two pieces, and would wait 40 ms for the first's acknowledgement.
    ((HAS_ACCOUNTING)) && ip route change table local local "192.0.2.$CONTROLLER_ADDRESS" dev cluster \
        proto kernel scope host src "192.0.2.$CONTROLLER_ADDRESS" quickack 1
    echo "192.0.2.$CONTROLLER_ADDRESS" >>"$REPORTS/addresses"
    for name in "${NODES[@]}"; do
        RESOLVES[$name]=yes
        echo "192.0.2.${ADDRESS_OF[$name]}" >>"$REPORTS/addresses"
    done
    write_hosts
}

give_new_address() {
    # Once every address has been used, the free ones are reused.
    while [[ " ${ADDRESS_OF[*]} " == *" $NEXT_ADDRESS "* ]]; do
        NEXT_ADDRESS=$((NEXT_ADDRESS == LAST_ADDRESS ? FIRST_ADDRESS : NEXT_ADDRESS + 1))
    done
    ADDRESS_OF[$1]=$NEXT_ADDRESS
    echo "192.0.2.$NEXT_ADDRESS" >>"$REPORTS/addresses"
}

# The new file is renamed into place, because a daemon may be reading it. Lines that are not the cluster's are kept.
write_hosts() {
    local name line
    {
        while IFS= read -r line; do
            name=${line##*[[:space:]]}
            [[ $name && " $CONTROLLER_HOST ${NODES[*]} " == *" $name "* ]] || printf '%s\n' "$line"
        done </etc/hosts
        echo "192.0.2.$CONTROLLER_ADDRESS $CONTROLLER_HOST"
        for name in "${!RESOLVES[@]}"; do
            echo "192.0.2.${ADDRESS_OF[$name]} $name"
        done
    } >/etc/hosts.new
    # Docker mounts this file, so there it can only be overwritten in place.
    mv /etc/hosts.new /etc/hosts 2>/dev/null || printf '%s\n' "$(</etc/hosts.new)" >/etc/hosts
}
