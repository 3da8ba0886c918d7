"""Finds the tools that make two coreutils targets differ."""
