"""Renders view models as JSON, text, Markdown and JUnit. Commands and the API share this code."""
