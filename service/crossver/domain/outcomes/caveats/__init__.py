"""Caveats, which say that an outcome may be the doing of the test machine and not of the version."""
