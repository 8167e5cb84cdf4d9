"""Connections to SQLite or PostgreSQL, with durable commits."""

import os
import threading
import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from datetime import UTC, datetime
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from sqlalchemy import URL, Connection, Engine, create_engine, event, make_url
from sqlalchemy.exc import ArgumentError

from contestlab.errors import UserError

URL_VARIABLE = "CONTESTLAB_DATABASE_URL"


def now() -> int:
    return time.time_ns() // 1_000_000


def iso(milliseconds: int | None) -> str | None:
    if milliseconds is None:
        return None
    return datetime.fromtimestamp(milliseconds / 1000, UTC).isoformat(timespec="milliseconds")


def sqlite_url(path: Path) -> URL:
    return URL.create("sqlite", database=str(path.resolve()))


def database_url(folder: Path) -> URL:
    if not (given := os.environ.get(URL_VARIABLE)):
        return sqlite_url(folder / "study.db")
    try:
        url = make_url(given)
    except (ArgumentError, ValueError):
        url = URL.create("unreadable")
    if url.get_backend_name() == "sqlite" and url.database:
        return sqlite_url(Path(url.database))
    if url.get_backend_name() not in ("postgresql", "postgres"):
        raise UserError(
            f"{URL_VARIABLE} must look like postgresql://user:password@host/database. Correct or unset it."
        )
    if not find_spec("psycopg"):
        raise UserError(
            "PostgreSQL needs its driver. In the contestlab checkout, run: pip install '.[postgres]'"
        )
    return url.set(drivername="postgresql+psycopg")


def engine_options(url: URL) -> dict[str, Any]:
    """Parameters are hidden so that no error message can hold a token or an answer."""
    if url.get_backend_name() == "sqlite":
        return {"hide_parameters": True, "connect_args": {"timeout": 15}}
    return {"hide_parameters": True, "pool_pre_ping": True, "connect_args": {"connect_timeout": 5}}


class Database:
    def __init__(self, engine: Engine) -> None:
        self.engine, self.is_sqlite = engine, engine.dialect.name == "sqlite"
        if self.is_sqlite:  # The file holds answers and secrets.
            event.listen(engine, "do_connect", lambda *_: _make_private(Path(str(engine.url.database))))
        event.listen(engine, "connect", _set_up_sqlite if self.is_sqlite else _set_up_postgresql)
        # SQLite has one writer and makes the others sleep and retry. A queue is quicker and fairer.
        self._turn: AbstractContextManager[object] = threading.Lock() if self.is_sqlite else nullcontext()

    @classmethod
    def at(cls, url: URL) -> "Database":
        return cls(create_engine(url, **engine_options(url)))

    def reading(self) -> Connection:
        return self.engine.connect()

    @contextmanager
    def writing(self) -> Iterator[Connection]:
        """One transaction, on disk when the block ends. Start it with a write, which takes the lock."""
        with self._turn, self.engine.begin() as connection:
            yield connection

    @contextmanager
    def snapshot(self) -> Iterator[Connection]:
        """Several reads that see one moment, while the study runs on."""
        with self.engine.connect() as connection:
            if self.is_sqlite:
                connection.exec_driver_sql("BEGIN")
            else:
                connection.execution_options(isolation_level="REPEATABLE READ")
            yield connection

    def close(self) -> None:
        self.engine.dispose()


def _make_private(path: Path) -> None:
    if not path.exists():  # Opening and closing a live file would drop this process's locks on it.
        path.touch(0o600)


def _set_up_sqlite(connection: Any, _: object) -> None:
    for pragma in ("journal_mode = WAL", "synchronous = FULL", "foreign_keys = ON", "secure_delete = ON"):
        connection.execute(f"PRAGMA {pragma}")


def _set_up_postgresql(connection: Any, _: object) -> None:
    if connection.execute("SHOW synchronous_commit").fetchone()[0] == "off":
        connection.execute("SET synchronous_commit = on")
    connection.execute("SET lock_timeout = '15s'")
    connection.commit()
