"""What a cell did: its raw observation, its masked behaviour, and how behaviours are compared and judged."""
