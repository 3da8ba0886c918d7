"""Builds images from sources in a staging folder, and publishes them to a cache."""
