# shellcheck shell=sh
# Entries call the cell's slurmrestd with these functions.

# request PATH [CURL-OPTION...] prints the HTTP status, and leaves the response in the file `body`.
request() {
    path=$1
    shift
    curl -s -o body -w '%{http_code}\n' -H "X-SLURM-USER-NAME: $USER" -H "X-SLURM-USER-TOKEN: $SLURM_JWT" "$@" \
        "$SLURMRESTD_URL/$path"
}

# Prints the versions of the API that answer a ping, oldest first.
api_versions() {
    for number in $(seq 35 50); do
        [ "$(request "slurm/v0.0.$number/ping")" != 200 ] || echo "v0.0.$number"
    done
}
