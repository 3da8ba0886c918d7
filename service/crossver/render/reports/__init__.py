"""The reports of single commands, each with all its formats."""
