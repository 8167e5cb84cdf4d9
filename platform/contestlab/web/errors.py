"""Error pages. None of them needs the database."""

from flask import Flask, current_app, request
from sqlalchemy.exc import SQLAlchemyError
from werkzeug.exceptions import HTTPException

from contestlab.errors import UserError
from contestlab.store import faults
from contestlab.web.pages import render
from contestlab.wording import LANGUAGES


def handle(app: Flask) -> None:
    app.register_error_handler(HTTPException, _refused)
    app.register_error_handler(SQLAlchemyError, _database_failed)
    app.register_error_handler(UserError, _mistake)


def _language(stated: str | None = None) -> str:
    return stated if stated in LANGUAGES else request.accept_languages.best_match(LANGUAGES, "en")


def _refused(error: HTTPException) -> tuple[str, int]:
    if error.code == 500:
        return _not_saved(500)
    return render("error.html", _language(), status=error.code, message=None), error.code or 500


def _mistake(error: UserError) -> tuple[str, int]:
    if request.blueprint == "participant":  # Such a message is for the researcher, and may name their files.
        current_app.logger.error("%s", error)
        return _not_saved(500)
    return render("error.html", "en", status=400, message=str(error)), 400


def _database_failed(error: SQLAlchemyError) -> tuple[str, int]:
    current_app.logger.error("%s (%s)", faults.describe(error), request.endpoint)
    return _not_saved(503)


def _not_saved(status: int) -> tuple[str, int]:
    """What was sent comes back in a form of its own, to be sent again."""
    sent = request.form if request.method == "POST" and request.blueprint == "participant" else None
    return render("unavailable.html", _language(request.form.get("language")), sent=sent), status
