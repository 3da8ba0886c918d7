"""The Alembic migrations of the store."""

REVISIONS = ("0001", "0002", "0003", "0004", "0005")
"""The oldest comes first. With this list, which a test checks, opening an up-to-date store need not import Alembic."""
