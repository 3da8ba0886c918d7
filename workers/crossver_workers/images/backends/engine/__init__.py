"""Builds and stores images in podman or docker."""
