"""Open a study's database."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from contestlab.errors import UserError
from contestlab.store.backup import back_up
from contestlab.store.database import Database, database_url, now
from contestlab.store.schema import migrate, revision_of, revisions


def bring_up_to_date(database: Database, folder: Path) -> None:
    """Create the tables, or back up and then migrate those of an earlier version."""
    is_new = database.is_sqlite and not Path(str(database.engine.url.database)).exists()
    if not folder.is_dir() or (is_new and not (folder / "study.toml").is_file()):
        raise UserError(
            f"{folder} holds no study. Name a study folder, or make one: contestlab init {folder}"
        )
    with database.reading() as connection:
        revision = revision_of(connection)
    if revision != revisions()[-1]:
        if revision:
            back_up(database, folder / "backups" / f"format-{revision}-{now()}.db")
        migrate(database)


@contextmanager
def open_database(folder: Path) -> Iterator[Database]:
    with closing(Database.at(database_url(folder))) as database:
        bring_up_to_date(database, folder)
        yield database
