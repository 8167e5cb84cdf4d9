"""The first tables."""

from secrets import token_hex
from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None


def _required(kind: Any, names: str) -> list[sa.Column[Any]]:
    return [sa.Column(name, kind, nullable=False) for name in names.split()]


def _optional(kind: Any, names: str) -> list[sa.Column[Any]]:
    return [sa.Column(name, kind) for name in names.split()]


def _participant() -> sa.Column[int]:
    return sa.Column("participant_id", sa.Integer, sa.ForeignKey("participants.id"), nullable=False)


def upgrade() -> None:
    study = op.create_table(
        "study",
        sa.Column("id", sa.Integer, primary_key=True, autoincrement=False),
        *_required(sa.Text, "state signing_key console_secret"),
        *_optional(sa.Text, "fingerprint"),
        *_optional(sa.BigInteger, "launched_at"),
    )
    op.bulk_insert(
        study, [{"id": 1, "state": "draft", "signing_key": token_hex(32), "console_secret": token_hex(16)}]
    )
    op.create_table(
        "banks",
        *_required(sa.Text, "fingerprint document"),
        *_required(sa.LargeBinary, "dataset"),
        sa.PrimaryKeyConstraint("fingerprint"),
    )
    op.create_table(
        "participants",
        sa.Column("id", sa.Integer, primary_key=True),
        *_required(sa.Boolean, "simulated"),
        *_required(sa.Integer, "slot step tasks_done claims"),
        *_required(sa.BigInteger, "busy_until"),
        *_required(sa.Text, "status"),
        *_optional(sa.Boolean, "holder"),
        *_optional(sa.BigInteger, "step_since consented_at"),
        *_optional(sa.Text, "token language consent_version exclusion_reason draft"),
        sa.UniqueConstraint("token"),
        sa.UniqueConstraint("simulated", "slot", "holder", name="one_holder_per_slot"),
        sa.Index("idle_holders", "simulated", "holder", "busy_until"),
    )
    op.create_table(
        "recruits",
        _participant(),
        *_required(sa.Text, "digest"),
        *_required(sa.Boolean, "credited"),
        *_optional(sa.Text, "recruiter_id study_id session_id"),
        sa.PrimaryKeyConstraint("participant_id"),
        sa.UniqueConstraint("digest"),
    )
    op.create_table(
        "answers",
        _participant(),
        *_required(sa.Integer, "step position confidence claims"),
        *_required(sa.Boolean, "flipped shown_favourable justified"),
        *_required(sa.BigInteger, "shown_at answered_at"),
        *_optional(sa.Integer, "pastes departures"),
        *_optional(sa.Text, "condition"),
        *_required(sa.Text, "kind item comment shown"),
        sa.PrimaryKeyConstraint("participant_id", "step"),
        sa.Index("ix_answers_answered_at", "answered_at"),
    )
    op.create_table(
        "responses",
        _participant(),
        *_required(sa.Integer, "step"),
        *_required(sa.BigInteger, "answered_at"),
        *_optional(sa.Boolean, "passed"),
        *_required(sa.Text, "question kind value"),
        sa.PrimaryKeyConstraint("participant_id", "step", "question"),
    )
    op.create_table(
        "events",
        _participant(),
        *_required(sa.Integer, "step attempt position"),
        *_required(sa.BigInteger, "at"),
        *_required(sa.Text, "kind condition item reply shown"),
        sa.PrimaryKeyConstraint("participant_id", "step", "attempt"),
    )
    op.create_table(
        "audit",
        sa.Column("id", sa.Integer, primary_key=True),
        *_required(sa.BigInteger, "at"),
        *_required(sa.Text, "action detail"),
    )
