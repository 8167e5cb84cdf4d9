"""What the researcher watches while collecting. Accuracy is a query of its own, as it stays hidden."""

from collections import Counter
from dataclasses import dataclass
from statistics import median
from typing import Any

from sqlalchemy import case, func, select

from contestlab.store.database import Database, now
from contestlab.store.lifecycle import audit_trail
from contestlab.store.models import Answer, Participant
from contestlab.store.people import label
from contestlab.store.runs import RIGHT
from contestlab.store.summaries import summarise
from contestlab.study.config import Config

PAGE = 100
_RECENT = 500


@dataclass(frozen=True)
class Overview:
    statuses: Counter[str]
    """An active person who has gone quiet counts as `idle`."""
    funnel: list[tuple[str, int]]
    dropouts: dict[int, int]
    """Idle people, by the number of tasks that they did."""
    balance: dict[str, tuple[int, int]]
    """By condition: answers to unflipped and to flipped items."""
    median_seconds: float | None
    """Per task, over the latest answers."""
    finished_last_hour: int
    comments: list[tuple[str, int, str]]
    """The latest: participant, position, comment."""


def overview(database: Database, config: Config, simulated: bool) -> Overview:
    mine, at = Participant.simulated == simulated, now()
    idle = (Participant.status == "active") & (Participant.busy_until < at)
    status = case((idle, "idle"), else_=Participant.status).label("shown_status")
    tasks = select().select_from(Answer).join(Participant).where(mine, Answer.kind == "task")
    latest = tasks.order_by(Answer.answered_at.desc())
    with database.snapshot() as connection:
        progress = select(status, Participant.tasks_done, func.count()).where(mine)
        groups = connection.execute(progress.group_by("shown_status", Participant.tasks_done)).all()
        cell = Answer.condition, Answer.flipped
        cells = {
            (c, f): n
            for c, f, n in connection.execute(tasks.add_columns(*cell, func.count()).group_by(*cell))
        }
        times = connection.scalars(
            latest.add_columns(Answer.answered_at - Answer.shown_at).limit(_RECENT)
        ).all()
        commented = latest.add_columns(Answer.participant_id, Answer.position, Answer.comment)
        comments = connection.execute(commented.where(Answer.comment != "").limit(20)).all()
        lately = Participant.status == "completed", Participant.step_since > at - 3_600_000
        finished = connection.execute(select(func.count()).where(mine, *lately)).scalar_one()
    statuses: Counter[str] = Counter()
    for name, _, count in groups:
        statuses[name] += count
    half = (config.design.tasks + 1) // 2
    stages = {"Consented": 0, "Answered a task": 1, "Reached halfway": half}
    funnel = [(name, sum(n for _, done, n in groups if done >= least)) for name, least in stages.items()]
    return Overview(
        statuses=statuses,
        funnel=[*funnel, ("Finished", statuses["completed"])],
        dropouts=dict(sorted((done, n) for name, done, n in groups if name == "idle")),
        balance={
            name: (cells.get((name, False), 0), cells.get((name, True), 0)) for name in config.conditions
        },
        median_seconds=median(times) / 1000 if times else None,
        finished_last_hour=finished,
        comments=[(label(number, simulated), position, text) for number, position, text in comments],
    )


def headcount(database: Database, simulated: bool) -> int:
    with database.reading() as connection:
        return connection.execute(select(func.count()).where(Participant.simulated == simulated)).scalar_one()


def accuracy(database: Database, simulated: bool) -> dict[str | None, tuple[int, int]]:
    """By condition: right answers, and all answers, before any exclusion."""
    query = (
        select(Answer.condition, func.sum(RIGHT), func.count()).join(Participant).group_by(Answer.condition)
    )
    with database.reading() as connection:
        rows = connection.execute(query.where(Participant.simulated == simulated, Answer.kind == "task"))
        return {condition: (right, count) for condition, right, count in rows}


def page_of_people(database: Database, config: Config, simulated: bool, page: int) -> list[dict[str, Any]]:
    """Newest first, from page 1."""
    query = select(Participant.id).where(Participant.simulated == simulated).order_by(Participant.id.desc())
    with database.snapshot() as connection:
        numbers = connection.scalars(query.limit(PAGE).offset((page - 1) * PAGE)).all()
        return summarise(connection, config, Participant.id.in_(numbers))[::-1]


def person(database: Database, config: Config, number: int) -> dict[str, Any]:
    """A summary with the person's token, and each task's condition and key by position."""
    keys = select(Answer.position, Answer.condition, Answer.flipped).where(Answer.participant_id == number)
    with database.snapshot() as connection:
        return summarise(connection, config, Participant.id == number)[0] | {
            "token": connection.scalar(select(Participant.token).where(Participant.id == number)),
            "tasks": {row.position: row for row in connection.execute(keys.where(Answer.kind == "task"))},
        }


def history(database: Database) -> list[dict[str, str | None]]:
    with database.reading() as connection:
        return audit_trail(connection)
