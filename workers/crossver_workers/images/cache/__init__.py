"""The images on this machine: finding them, keeping them in use, and removing old ones."""
