"""Keeps each root as a disk file, and runs the steps of a build in a virtual machine. It needs no privilege."""
