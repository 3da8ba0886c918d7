"""Measures cells whose tools are swapped or traced, for `crossver blame`."""
