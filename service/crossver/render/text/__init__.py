"""`terminal.py` and `markdown.py` render the blocks in which the other modules lay answers out."""
