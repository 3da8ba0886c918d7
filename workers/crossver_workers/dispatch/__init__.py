"""The threads and processes that claim cells, the broker that wakes them, and beat."""
