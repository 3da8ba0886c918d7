"""The versions under test: how they are named, selected, grouped into ranges and declared as sources."""
