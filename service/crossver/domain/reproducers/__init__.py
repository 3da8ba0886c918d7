"""A reproducer: its script, its header, and what can be told by reading them."""
