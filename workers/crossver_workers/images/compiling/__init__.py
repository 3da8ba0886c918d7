"""Compiles a user's source code into an image, and records what that made."""
