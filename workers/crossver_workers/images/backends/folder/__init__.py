"""Images as folders, for bubblewrap."""
