"""These modules hold the steps that turn a source into an image."""
