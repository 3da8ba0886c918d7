# shellcheck shell=sh
# This is put before a script that runs mmdebstrap in a virtual machine. It sets up the environment, the working
# folder and the apt.conf that the script would have on a host.

# shellcheck source=/dev/null
. "${CROSSVER_MOUNT:?}/settings.sh"
unset APT_CONFIG
export LC_ALL=C.UTF-8
cd /tmp || exit
cp "$CROSSVER_MOUNT/apt.conf" .
