"""Writes a target's image as one file, which another cache, podman and docker can all read."""
