"""The questions that the record answers, and their view models. Nothing here runs a script."""
