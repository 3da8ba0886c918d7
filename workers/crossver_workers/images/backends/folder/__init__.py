"""Builds and stores images as folders, for bubblewrap."""
