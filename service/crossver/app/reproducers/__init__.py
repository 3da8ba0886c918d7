"""Reading reproducers from files and the catalogue, and writing to those files."""
