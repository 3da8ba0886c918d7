#!/bin/sh
# cleanup.sh COMMAND... runs on the host. It runs the command that removes a container when told to, or if crossver
# dies.

read -r _ && exec "$@"
"$@"
# The engine may still have been creating the container.
sleep 5
exec "$@"
