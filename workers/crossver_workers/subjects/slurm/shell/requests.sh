# shellcheck shell=bash
# This carries out what the `cluster` command asks of root. It needs daemons.sh and upgrades.sh.

# A request is a line, `ID VERB WORD...`, that any user may have written. Its answer is a file, since nothing
# that a script does to a file can block this loop. Requests that change the cluster are served one at a time.
serve_requests() {
    local id verb words names answer
    set -m
    while read -r id verb words; do
        [[ $id =~ ^[0-9]+$ ]] || continue
        read -r -a names <<<"$words"
        answer=ok
        case $verb in
            stop | start | recreate | reboot)
                are_among "${NODES[*]}" "${names[@]}" || continue
                "${verb}_nodes" "${names[@]}" </dev/null || answer=$(why_not $?)
                ;;
            upgrade)
                are_among "accounting controller nodes clients ${NODES[*]}" "${names[@]}" || continue
                upgrade "${names[@]}" </dev/null || answer=$(why_not_upgraded $?)
                ;;
            settle | wait)
                serve_waiting "$id" "$verb" "${names[@]}" </dev/null &
                continue
                ;;
            *) continue ;;
        esac
        echo "$verb $words: $answer" >>"$REPORTS/calls"
        give_answer "$id" "$answer"
    done <>"$STATE/requests"
}

# serve_waiting ID settle, or serve_waiting ID wait NODE SECONDS STATE
serve_waiting() {
    local answer=ok
    if [[ $2 == settle ]]; then
        settle_for_the_script
    else
        are_among "${NODES[*]}" "$3" && [[ $4 =~ ^(0|[1-9][0-9]{0,5})$ ]] && await_state "$3" "$5" "$4"
    fi || answer='it did not happen in time'
    give_answer "$1" "$answer"
}

# are_among LIST WORD... succeeds if there is a word, and the list has each.
are_among() {
    local word
    for word in "${@:2}"; do
        [[ " $1 " == *" $word "* ]] || return 1
    done
    (($# > 1))
}

# An answer may have several lines, and must not be read before its last.
give_answer() {
    echo "$2" >"$STATE/answers/$1.new" && mv "$STATE/answers/$1"{.new,}
}

why_not() {
    if (($1 == 2)) && is_running "$FAILED"; then
        echo "$FAILED was refused by the controller; its log is in $LOGS"
    elif (($1 == 2)); then
        echo "$FAILED is not running; its log is in $LOGS"
    else
        echo "it did not take effect in time; the daemons' logs are in $LOGS"
    fi
}
