#!/bin/sh
# Runs the whole catalogue in three parts, and prints each one's time. Arguments go to `crossver run`.
set -u
crossver=$(dirname "$0")/../.venv/bin/crossver
failed=0

for part in '--skip-tag spank-table --skip-tag vm' '--tag spank-table' '--tag vm'; do
    started=$(date +%s)
    # shellcheck disable=SC2086
    "$crossver" run catalogue $part "$@"
    code=$?
    echo "catalogue $part: exit code $code after $(($(date +%s) - started)) s" >&2
    [ "$code" -ne 130 ] || exit 130
    [ "$failed" -ne 0 ] || failed=$code
done
exit "$failed"
