#!/run/crossver/vm/sh
# shellcheck shell=sh
# A cell's root runs this at the point where checkpoints.py may save the machine. It returns with the late files in place.
set -e
export PATH=/run/crossver/vm

# The kernel takes this for a return from hibernation, and draws its random numbers from a new key.
reseed() {
    [ -c /dev/snapshot ] && true >/dev/snapshot
}

# Without a new key, all cells from this point would draw the same numbers.
if reseed && dmesg | grep -q 'crng reseeded'; then echo save; else echo pass; fi >/dev/vport0p6
exec </dev/vport0p5
read -r size seed
echo "$seed" >/dev/urandom
reseed &
head -c "$size" | tar -xm --numeric-owner -C /
wait
