"""Messages about crossver.toml, and the files that schedules run."""

import sqlalchemy as sa
from alembic import op

revision = "0004"
down_revision = "0003"


def upgrade() -> None:
    op.add_column("outbox", sa.Column("message", sa.Text))
    op.create_table("config_faults", sa.Column("path", sa.Text, primary_key=True))
    op.create_table(
        "scheduled_files",
        sa.Column("schedule", sa.Text, primary_key=True),
        sa.Column("reproducer", sa.Text, primary_key=True),
        sa.Column("path", sa.LargeBinary, nullable=False),
        sa.Column("left_at", sa.DateTime),
    )
