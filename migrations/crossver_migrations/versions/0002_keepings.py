"""The projection of which one-offs are kept, and under what title."""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    op.create_table(
        "keepings",
        sa.Column(
            "position", sa.BigInteger().with_variant(sa.Integer, "sqlite"), primary_key=True, autoincrement=False
        ),
        sa.Column("reproducer", sa.Text, nullable=False),
        sa.Column("occurred_at", sa.DateTime, nullable=False),
        sa.Column("kept", sa.Boolean, nullable=False),
        sa.Column("title", sa.Text, nullable=False),
        sa.Index("keepings_history", "reproducer", "occurred_at"),
    )
