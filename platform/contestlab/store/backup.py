"""Backups. Whichever database a study uses, its backup is one SQLite file."""

import os
from contextlib import closing
from pathlib import Path

from sqlalchemy import Connection, MetaData, func, select, text

from contestlab.errors import UserError
from contestlab.store.database import Database, sqlite_url
from contestlab.store.schema import migrate, revision_of


def back_up(database: Database, path: Path) -> None:
    """Safe while the study runs. The file appears only once it is whole."""
    if path.exists():
        raise UserError(f"{path} exists. Choose a new name, so that no backup is overwritten.")
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f"{path.name}.{os.getpid()}.partial")
    try:
        with database.snapshot() as source, closing(Database.at(sqlite_url(partial))) as copy:
            migrate(copy, str(revision_of(source)))
            with copy.writing() as target:
                _copy(source, target)
        partial.rename(path)
    finally:
        partial.unlink(missing_ok=True)


def restore(path: Path, database: Database) -> None:
    """Only into a database that holds no launched study, so that a restore can't destroy answers."""
    with path.open("rb") as file:
        is_sqlite = file.read(15) == b"SQLite format 3"
    if not is_sqlite:
        raise UserError(f"{path} is not a backup. Name a file that `contestlab backup` wrote.")
    with closing(Database.at(sqlite_url(path))) as backup, backup.snapshot() as source:
        with database.reading() as target:
            present, needed = revision_of(target), revision_of(source)
            if present and (present != needed or target.scalar(text("SELECT state FROM study")) != "draft"):
                raise UserError(
                    "The database already holds a study. Restore into a new folder or an empty database."
                )
        if needed is None:
            raise UserError(f"{path} holds no study. Name a file that `contestlab backup` wrote.")
        migrate(database, needed)
        with database.writing() as target:
            _copy(source, target)


def _copy(source: Connection, target: Connection) -> None:
    """By reflection, so that it serves every format."""
    theirs, ours = MetaData(), MetaData()
    theirs.reflect(source)
    ours.reflect(target)
    tables = [table for table in ours.sorted_tables if table.name != "alembic_version"]
    for table in reversed(tables):
        target.execute(table.delete())
    for table in tables:
        for rows in source.execute(select(theirs.tables[table.name])).mappings().partitions(5000):
            target.execute(table.insert(), [dict(row) for row in rows])
        if target.dialect.name == "postgresql" and "id" in table.c:
            sequence = func.pg_get_serial_sequence(table.name, "id")
            target.execute(select(func.setval(sequence, func.max(table.c.id))))
