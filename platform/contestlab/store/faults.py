"""Say what went wrong with the database, without quoting any data."""

from sqlalchemy.exc import DBAPIError, SQLAlchemyError

from contestlab.store.database import URL_VARIABLE


def describe(error: BaseException) -> str | None:
    """None for an error that isn't the database's. Only the first line is used: later ones hold values."""
    if not isinstance(error, SQLAlchemyError):
        return None
    cause = str(error.orig).partition("\n")[0] if isinstance(error, DBAPIError) else type(error).__name__
    return (
        f"The database failed: {cause.rstrip('.')}. Check that it is running and writable, that its disk "
        f"has room, and that {URL_VARIABLE}, if set, is right."
    )
