"""Installs the packages and files that a source adds to its origin."""
