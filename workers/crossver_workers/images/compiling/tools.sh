#!/bin/sh
# Installs the compilers, and the libraries without which a subject's cells would be incomplete.

# On another distribution the source's own packages must provide these, and lacks.sh finds what they left out.
has apt-get || exit 0

set -- gcc g++ libc6-dev make pkg-config ccache patch perl python3 'python-is-python3?' bzip2 xz-utils zstd unzip
set -- "$@" autoconf automake autopoint libtool gettext bison gperf texinfo
# Slurm needs these to see a cell's hardware, and for munge, accounting, JSON, Lua, REST and cgroups.
set -- "$@" libhwloc-dev libnuma-dev libmunge-dev libmariadb-dev libjson-c-dev libyaml-dev 'liblua5.3-dev?'
set -- "$@" 'libhttp-parser-dev?' 'libllhttp-dev?' 'libjwt-dev?' libdbus-1-dev liblz4-dev libreadline-dev
# Slurm's configure.ac cannot be regenerated without a macro from this one.
set -- "$@" libglib2.0-dev
# A cell's cluster runs these.
set -- "$@" munge iproute2 procps
# GNU coreutils needs these for ACLs, attributes, capabilities, security contexts and large numbers.
set -- "$@" libacl1-dev libattr1-dev libcap-dev 'libselinux1-dev?' 'libselinux-dev?' libgmp-dev

install_packages "$@"
