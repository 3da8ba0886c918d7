"""Starting scheduled runs, and notifying people of what they found."""
