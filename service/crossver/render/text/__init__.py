"""`answer.py` and `layouts.py` lay answers out as blocks, which `terminal.py` and `markdown.py` render."""
