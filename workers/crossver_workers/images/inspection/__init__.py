"""Asking a built image what it holds."""
