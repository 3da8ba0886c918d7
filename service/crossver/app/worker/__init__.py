"""What a worker does: it claims cells, measures them, records them and says that it is alive."""
