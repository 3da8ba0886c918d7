"""The event log: appending to it, indexing it in projections, and verifying it."""
