"""Answers for a terminal and as Markdown."""
