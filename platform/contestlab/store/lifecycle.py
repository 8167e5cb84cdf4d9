"""A study's state, its stored bank, its secrets, and the record of what the researcher did."""

import hmac
from pathlib import Path
from secrets import token_hex
from typing import Literal, NamedTuple

from sqlalchemy import Connection, delete, insert, select, update

from contestlab.errors import UserError
from contestlab.progress import Progress, silent
from contestlab.store.database import Database, iso, now
from contestlab.store.models import (
    Answer,
    AuditEntry,
    Event,
    Participant,
    Recruit,
    Response,
    StoredBank,
    Study,
)
from contestlab.study.bank import Bank, build_bank
from contestlab.study.folder import fingerprint, load_config
from contestlab.tables import Dataset

State = Literal["draft", "open", "paused", "closed"]


class Header(NamedTuple):
    state: State
    fingerprint: str | None
    launched_at: int | None
    signing_key: str
    console_secret: str

    def sign(self, purpose: str, text: str = "") -> str:
        return hmac.new(self.signing_key.encode(), f"{purpose}/{text}".encode(), "sha256").hexdigest()[:32]

    def recruit_digest(self, recruiter_id: str) -> str:
        """How an id is stored and found, in any letter case."""
        return self.sign("recruit", recruiter_id.lower())


_HEADER = select(*(getattr(Study, name) for name in Header._fields))


def header(database: Database) -> Header:
    with database.reading() as connection:
        return Header(*connection.execute(_HEADER).one())


def load_bank(database: Database) -> Bank:
    with database.reading() as connection:
        stored = connection.execute(select(StoredBank.document, StoredBank.dataset)).first()
    if stored is None:
        raise UserError("This study hasn't been launched, so it has no data. Run `contestlab launch` first.")
    return Bank.from_json(stored.document, Dataset.from_bytes(stored.dataset))


def current_bank(database: Database, folder: Path, progress: Progress = silent) -> Bank:
    """The frozen bank or, in draft, that of the files as they are now.

    A new draft drops the simulated people of the last one, as their tasks no longer exist.
    """
    known = header(database)
    if known.state != "draft" or known.fingerprint == fingerprint(folder, load_config(folder)):
        return load_bank(database)
    bank = build_bank(folder, progress, load_bank(database) if known.fingerprint else None)
    with database.writing() as connection:
        change = update(Study).where(Study.state == "draft").values(fingerprint=bank.fingerprint)
        if not connection.execute(change).rowcount:
            raise UserError("The study was launched meanwhile. Run the command again.")
        for table in (Answer, Response, Event, Recruit, Participant, StoredBank):
            connection.execute(delete(table))
        stored = {
            "fingerprint": bank.fingerprint,
            "document": bank.to_json(),
            "dataset": bank.dataset.to_bytes(),
        }
        connection.execute(insert(StoredBank), stored)
    return bank


def launch(database: Database, folder: Path, progress: Progress = silent) -> Bank:
    """Freeze the design and open the study, or reopen a paused one."""
    bank = current_bank(database, folder, progress)
    with database.writing() as connection:
        first = update(Study).where(Study.state == "draft", Study.fingerprint == bank.fingerprint)
        if connection.execute(first.values(state="open", launched_at=now())).rowcount:
            record(connection, "launch", bank.fingerprint)
    set_state(database, "open")
    return bank


def set_state(database: Database, state: State) -> None:
    with database.writing() as connection:
        change = update(Study).where(Study.state.in_(("open", "paused")), Study.state != state)
        if connection.execute(change.values(state=state)).rowcount:
            record(connection, {"open": "reopen", "paused": "pause", "closed": "close"}[state])
        found = connection.scalar(select(Study.state))
    if found == "draft":
        raise UserError("This study hasn't been launched. Run `contestlab launch` first.")
    if found != state:
        raise UserError(
            "This study is closed, which is final. Copy its folder, without study.db, to run it again."
        )


def later_edits(database: Database, folder: Path) -> str | None:
    """A note when the files differ from what was launched."""
    known = header(database)
    if known.state == "draft" or not (folder / "study.toml").is_file():
        return None
    try:
        if fingerprint(folder, load_config(folder)) == known.fingerprint:
            return None
    except UserError:
        pass
    return (
        "The study's files were changed after launch, and the changes are not applied. `contestlab amend` "
        "can apply a new target, contact, recruiting settings or limits."
    )


def rotate_secret(database: Database) -> None:
    with database.writing() as connection:
        connection.execute(update(Study).values(console_secret=token_hex(16)))
        record(connection, "rotate secret")


def record(connection: Connection, action: str, detail: str = "") -> None:
    connection.execute(insert(AuditEntry), {"at": now(), "action": action, "detail": detail})


def record_reveal(database: Database, how: str) -> None:
    """Seeing accuracy while collecting can bias when one stops, so it goes on the record."""
    if header(database).state in ("open", "paused"):
        with database.writing() as connection:
            record(connection, "reveal", how)


def audit_trail(connection: Connection) -> list[dict[str, str | None]]:
    entries = connection.execute(
        select(AuditEntry.at, AuditEntry.action, AuditEntry.detail).order_by(AuditEntry.id)
    )
    return [{"at": iso(at), "action": action, "detail": detail} for at, action, detail in entries]
