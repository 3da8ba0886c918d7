"""Reading the record through its projections."""
