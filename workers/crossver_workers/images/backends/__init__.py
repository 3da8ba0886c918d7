"""Where images are built and stored: in folders, or in a container engine."""
