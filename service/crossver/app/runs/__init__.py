"""The life of a run: it is requested, followed, checked for changes, ended and reported."""
