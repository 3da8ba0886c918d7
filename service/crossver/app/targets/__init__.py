"""Listing and building targets, and running the kept reproducers on new ones."""
