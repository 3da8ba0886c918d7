"""What an operator does: curating the record, applying new masks, and checking health."""
