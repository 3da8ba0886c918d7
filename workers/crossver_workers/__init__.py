"""Measures cells. This package holds the images, the sandboxes, the subjects, and the ways to dispatch work."""
