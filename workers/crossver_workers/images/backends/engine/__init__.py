"""Images in podman or docker."""
