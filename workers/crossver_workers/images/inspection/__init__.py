"""Finds out what a built image holds."""
