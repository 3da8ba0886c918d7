#!/bin/sh
# Compiles en_US.UTF-8, the locale of most people's machines, if the suite was installed with its `locales` package.

# It goes into a folder of its own, because a later locale-gen empties the archive.
if [ -e /usr/share/i18n/locales/en_US ]; then
    localedef --no-archive --inputfile=en_US --charmap=UTF-8 en_US.UTF-8
fi
