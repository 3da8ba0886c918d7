"""Describes what a cell did, as a raw observation and a masked behaviour, and compares and judges behaviours."""
