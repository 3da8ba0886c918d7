# shellcheck shell=sh
# The sandbox's check runs this as a cluster's root, with the host's programs, since there may be no image yet.
# It uses the capabilities that cells need. Listing them would not do: a security module refuses them only when used.
set -e
echo started

# The work directory is tester's.
: >written

# BusyBox's setpriv cannot change the user, and has no --version.
if setpriv --version >/dev/null 2>&1; then
    setpriv --reuid 1000 --regid 1000 --clear-groups /bin/sh -c :
fi
if unshare --version >/dev/null 2>&1; then
    unshare --net --uts /bin/sh -c :
fi
