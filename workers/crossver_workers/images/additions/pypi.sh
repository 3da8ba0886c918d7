#!/bin/sh
# Usage: pypi.sh VENV ONLY_BINARY REQUIREMENT...

venv=$1 only_binary=$2
shift 2

if [ ! -e "$venv/pyvenv.cfg" ]; then
    if ! python3 -c 'import ensurepip, venv' 2>/dev/null; then
        if has apt-get; then install_packages python3 python3-venv; else install_packages python3; fi
        PATH=/usr/bin:$PATH
    fi
    # PyPI's packages must be able to import those that came from conda with this Python.
    if [ -d "$(python3 -c 'import sys; print(sys.prefix)')/conda-meta" ]; then shared=--system-site-packages; fi
    python3 -m venv ${shared:+"$shared"} "$venv"
fi
"$venv/bin/python" -m pip install --no-cache-dir --no-input --disable-pip-version-check --only-binary "$only_binary" -- "$@"
