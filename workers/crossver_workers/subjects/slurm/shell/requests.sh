# shellcheck shell=bash
# This carries out `cluster stop|start|recreate` as root. It needs daemons.sh.

# A request is a line, `ID VERB NODE...`, that any user may have written. Its answer is a file, since nothing
# that a script does to a file can block this loop. Requests are served one at a time.
serve_requests() {
    local id verb names name answer
    set -m
    while read -r id verb names; do
        [[ $id =~ ^[0-9]+$ && $verb =~ ^(stop|start|recreate)$ && $names =~ ^[A-Za-z0-9-]+(\ [A-Za-z0-9-]+)*$ ]] || continue
        for name in $names; do
            [[ ${ADDRESS_OF[$name]} ]] || continue 2
        done
        answer=ok
        # shellcheck disable=SC2086
        "${verb}_nodes" $names </dev/null || answer=$(why_not $?)
        echo "$verb $names: $answer" >>"$REPORTS/calls"
        echo "$answer" >"$STATE/answers/$id"
    done <>"$STATE/requests"
}

why_not() {
    if (($1 == 2)); then
        echo "$FAILED is not running; its log is in $LOGS"
    else
        echo "it did not take effect in time; the daemons' logs are in $LOGS"
    fi
}
