#!/bin/sh
# build.sh CONTEXT: compiles probe.c for the row's HOOK, RESULT and MODE.
set -eu
: "${HOOK:?}" "${RESULT:?}"
context=$1

set -- -DHOOK="slurm_spank_$HOOK" -DCONTEXT="S_CTX_$(echo "$context" | tr '[:lower:]' '[:upper:]')" -DRESULT="$RESULT"
[ -z "${MODE-}" ] || set -- "$@" -DMODE="$MODE"
[ "$HOOK in $context" != 'init in slurmd' ] || set -- "$@" -DLOAD_IN_SLURMD
gcc -shared -fPIC "$@" -o plugin.so spank/probe.c

# Callbacks run as root and as the job's user.
: >callback-ran
chmod 666 callback-ran
