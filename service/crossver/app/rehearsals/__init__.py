"""Makes the reproducers of a rehearsal, and its report from their outcomes."""
