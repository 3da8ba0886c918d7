"""Reads crossver.toml. Each section has its own reader, so a mistake breaks only the commands that use it."""
