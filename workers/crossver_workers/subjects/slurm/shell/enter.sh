# shellcheck shell=bash
# enter.sh COMMAND... runs in another version's root, and gives the command the environment of that root's image.

# shellcheck source=/dev/null disable=SC2046
{
    unset -v $(</run/crossver/slurm/image-variables)
    . /run/crossver/slurm/settings.sh
    . "$STEPS"
    . "$STATE/quirks.sh"
    . "$STATE/daemons.sh"
    . "$STATE/users.sh"
}
"$@"
