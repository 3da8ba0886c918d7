#!/bin/sh
# Prints a word for each optional part that a build lacks. It looks at the installed files, and never at a version.
# Usage: lacks.sh slurm|gnu
set +e
exec 2>/dev/null

libraries_of() {
    LD_TRACE_LOADED_OBJECTS=1 "$1" --version
}

has_plugin() {
    set -- "${slurmd%/*/*}"/lib*/slurm*/"$1.so"
    [ -e "$1" ]
}

if [ "$1" = gnu ]; then
    libraries_of cp | grep -q libacl || echo acl
    libraries_of cp | grep -q libattr || echo xattr
    exit
fi

slurmd=$(command -v slurmd)
# A distribution splits its Slurm into packages, which the package list shows. It may keep its plugins elsewhere too.
grep -q '^compiled:slurm ' /opt/crossver/compiled || case $slurmd in /usr/sbin/* | /usr/bin/*) exit ;; esac
has_plugin select_linear || exit
libraries_of "$slurmd" | grep -q libhwloc || echo hwloc
has_plugin auth_munge || echo munge
has_plugin accounting_storage_mysql || echo accounting
has_plugin serializer_json || echo json
has_plugin job_submit_lua || echo lua
{ [ -e "${slurmd%/*}/slurmrestd" ] && has_plugin auth_jwt; } || echo rest
