"""The cache finds the images on this machine, protects those in use, and removes old ones."""
