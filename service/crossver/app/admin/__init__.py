"""What an operator does: keeping one-offs, adding notes, retracting, applying new masks and checking health."""
