#!/bin/sh
# Builds the mounted source code by its own conventions, and installs it. A line that starts with "== " is progress.
# Usage: compile.sh PREFIX [ARGUMENT...]

prefix=$1
shift
# The folder is always the same, because the compiler cache would miss on another path.
work=/crossver-build
export MAKEFLAGS LC_ALL=C.UTF-8
MAKEFLAGS=-j$(nproc)

# The archive is unpacked here, inside the image, so no name or link in it can reach this machine's files.
unpack() {
    mkdir -p "$work/source"
    cd "$work/source" || exit
    if [ -d "$CROSSVER_MOUNT/source" ]; then
        cp -a "$CROSSVER_MOUNT/source/." .
    elif [ "$(head -c 2 "$CROSSVER_MOUNT/source")" = PK ]; then
        unzip -q "$CROSSVER_MOUNT/source" || fail 'the archive is damaged, or names files outside itself'
    else
        tar --no-same-owner -xf "$CROSSVER_MOUNT/source" ||
            fail 'the tree is not a folder, a tar or a zip, or it is damaged, or names files outside itself'
    fi
    # An archive usually holds one folder, whose name has the version in it.
    rm -rf __MACOSX
    set -- *
    if [ $# = 1 ] && [ -d "./$1" ] && [ ! -L "./$1" ]; then mv "./$1" "$work/tree"; else mv "$PWD" "$work/tree"; fi
    cd "$work/tree" || exit
}

apply_patches() {
    for patch in "$CROSSVER_MOUNT"/patches/*/*; do
        [ -e "$patch" ] || continue
        patch -p1 --batch --forward <"$patch" || fail "the patch ${patch##*/} does not apply with patch -p1"
    done
}

use_compiler_cache() {
    has ccache || return 0
    export CCACHE_DIR=$work/cache CCACHE_MAXSIZE=500M CCACHE_SLOPPINESS=include_file_ctime,include_file_mtime
    PATH=/usr/lib/ccache:/usr/lib64/ccache:$PATH
    mkdir "$CCACHE_DIR"
    # ccache checks each entry that it reads, so a damaged archive costs only time.
    tar --no-same-owner -xf "$CROSSVER_MOUNT/cache-before.tar" -C "$CCACHE_DIR" 2>/dev/null || :
    trap save_compiler_cache EXIT
}

save_compiler_cache() {
    [ ! -d "$CCACHE_DIR" ] || tar -cf "$CROSSVER_MOUNT/cache-after.tar" -C "$CCACHE_DIR" . || :
}

# Slurm's Makefiles would ignore a patch to their templates. The minute allows for the order in which files were written.
is_configure_outdated() {
    touch -d "@$(($(stat -c %Y configure) + 60))" "$work/generated"
    find . \( -name configure.ac -o -name '*.am' -o -name '*.m4' \) -newer "$work/generated" | grep -q .
}

generate_configure() {
    [ ! -e configure ] || is_configure_outdated || return 0
    echo '== generating configure'
    for script in bootstrap autogen.sh; do
        if [ -f "$script" ] && [ ! -e configure ]; then NOCONFIGURE=1 sh "./$script" && return; fi
    done
    autoreconf --install --force
}

configure() {
    if [ -e slurm/spank.h ]; then
        # Optimising would double the time. Before 20.02, Slurm needs -fcommon. A cell's nodes share one munged, so all
        # but the first would refuse a step's credential as replayed, unless built for several slurmds as Debian's are.
        set -- --sysconfdir=/etc/slurm --disable-debug --enable-multiple-slurmd 'CFLAGS=-O0 -fcommon' "$@"
    elif [ -e src/dircolors.c ]; then
        # GNU coreutils would refuse to be configured by root. Every distribution installs arch.
        set -- --enable-install-program=arch FORCE_UNSAFE_CONFIGURE=1 "$@"
    fi
    if [ -e configure.ac ]; then
        configure_once --disable-option-checking --disable-static --disable-dependency-tracking --enable-silent-rules "$@"
    else
        run_configure "$@"
    fi
}

run_configure() {
    echo '== configuring'
    chmod +x configure
    ./configure --prefix="$prefix" "$@"
}

# Configuring takes a quarter of a rebuild. So its last results are kept, and serve again if only C files were edited.
configure_once() {
    key=$({
        cat "$CROSSVER_MOUNT/base-digest"
        printf '%s\0' "$prefix" "$@"
        find . -printf '%p %l\0' | sort -z
        find . -type f ! -name '*.c' -print0 | sort -z | xargs -0 sha256sum
    } | sha256sum)
    kept=$work/cache/configured/${key%% *}.tar.gz
    touch "$work/unconfigured"
    if gzip -t "$kept" 2>/dev/null; then
        # If their times differed, make would generate some of them again.
        tar -xzvf "$kept" --quoting-style=literal | xargs -d '\n' touch -h -r "$work/unconfigured"
        return
    fi
    sleep 0.1 # The clock of files moves in steps.
    generate_configure
    run_configure "$@"
    # The key does not cover C files, so none may be among the results.
    if find . -name '*.c' -cnewer "$work/unconfigured" | grep -q .; then return; fi
    rm -rf "${kept%/*}" && mkdir -p "${kept%/*}"
    find . ! -type d ! -path './autom4te.cache/*' -cnewer "$work/unconfigured" -print0 | tar -czf "$kept" --null -T -
}

make_and_install() {
    # What the user compiled in the folder was made for another system.
    [ -z "$(find . -name '*.o' -print -quit)" ] || make clean || :
    # Slurm runs libtool a thousand times, and bash is slow to start it.
    # shellcheck disable=SC2016
    [ ! -e slurm/spank.h ] || set -- 'LIBTOOL=/bin/sh $(top_builddir)/libtool' "$@"
    echo '== compiling'
    make "$@"
    echo '== installing'
    make "$@" install
}

build_with_cargo() {
    has cargo || install_packages cargo
    export CARGO_HOME=$work/cargo CARGO_TARGET_DIR=$work/target
    # These keep what a release build does, and leave out only the optimisation, which would take many minutes.
    export CARGO_PROFILE_RELEASE_OPT_LEVEL=0 CARGO_PROFILE_RELEASE_LTO=off CARGO_PROFILE_RELEASE_CODEGEN_UNITS=16
    crates=
    if [ -d vendor ]; then
        crates=$PWD/vendor
    elif [ -e debian/control ] || [ -d /usr/share/cargo/registry ]; then
        [ ! -e debian/control ] || as_debian with_apt build-dep ./
        # The distribution has its own versions of the crates.
        crates=/usr/share/cargo/registry
        mkdir -p "$crates"
        rm -f Cargo.lock
    fi
    mkdir "$CARGO_HOME"
    [ -z "$crates" ] || printf '[source.crates-io]\nreplace-with = "local"\n[source.local]\ndirectory = "%s"\n' \
        "$crates" >"$CARGO_HOME/config.toml"
    [ ! -e Cargo.lock ] || set -- --locked "$@"
    # By default, uutils builds only the tools that also work on Windows.
    [ ! -d src/uu ] || set -- --features unix "$@"
    echo '== compiling'
    cargo install --path . --root "$prefix" --no-track "$@"
}

# A daemon, a header or a library that the build left out must be missing, and not be there from another version.
remove_packaged_slurm() {
    # shellcheck disable=SC2016
    packaged=$(dpkg-query --show --showformat='${source:Package} ${Package}\n' 2>/dev/null | sed -n 's/^slurm[^ ]* //p')
    # shellcheck disable=SC2086
    [ -z "$packaged" ] || with_apt remove $packaged
    ! has slurmctld || fail "its base has another Slurm, in $(command -v slurmctld); build on a base without one"
}

# Hooks run without a PATH, and a job may bring another version's. Debian's source installs headers as slurm-wlm.
link_slurm_as_a_package() {
    for folder in bin sbin; do
        for program in "$prefix/$folder"/*; do
            [ -e "/usr/$folder/${program##*/}" ] || ln -s "$program" "/usr/$folder"
        done
    done
    for header in "$prefix"/include/*/spank.h; do
        [ -e /usr/include/slurm ] || ln -s "${header%/*}" /usr/include/slurm
    done
}

echo '== unpacking the source'
unpack
apply_patches
use_compiler_cache
[ ! -e slurm/spank.h ] || remove_packaged_slurm

if [ -f configure ] || [ -f configure.ac ]; then
    configure "$@"
    make_and_install
elif [ -e Cargo.toml ]; then
    build_with_cargo "$@"
elif [ -e Makefile ] || [ -e GNUmakefile ] || [ -e makefile ]; then
    make_and_install PREFIX="$prefix" prefix="$prefix" "$@"
else
    fail 'its top folder has no configure, configure.ac, Cargo.toml or Makefile; name the folder that has one'
fi
[ -d "$prefix/bin" ] || [ -d "$prefix/sbin" ] || fail "it installed nothing into $prefix/bin; its Makefile must use PREFIX"
[ ! -e slurm/spank.h ] || link_slurm_as_a_package

[ -z "${CCACHE_DIR:-}" ] || save_compiler_cache
cd / && rm -rf "$work"
