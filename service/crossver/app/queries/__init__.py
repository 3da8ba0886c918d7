"""Answers questions from the store, and returns the answers as view models. Nothing here runs a script."""
