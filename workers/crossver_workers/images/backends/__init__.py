"""The backends build and store images, either as folders or in a container engine."""
