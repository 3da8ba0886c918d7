"""The steps that turn a source into an image."""
