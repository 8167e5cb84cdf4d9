"""What the console's pages share."""

import json
import subprocess
import sys
from functools import lru_cache
from pathlib import Path
from typing import Any

from flask import Blueprint, render_template, request

from contestlab.errors import UserError
from contestlab.store.lifecycle import header
from contestlab.store.monitoring import headcount, history
from contestlab.study.folder import fingerprint, load_config
from contestlab.study.presenter import Presenter
from contestlab.web.login import require_login
from contestlab.web.site import site

blueprint = Blueprint("console", __name__)
blueprint.before_request(require_login)


def page(name: str, **context: Any) -> str:
    return render_template(f"console/{name}.html", state=header(site().database).state, **context)


def command(*arguments: object) -> str:
    """Run heavy work in a process of its own, so that the server stays small."""
    line = [sys.executable, "-P", "-m", "contestlab", *map(str, arguments)]
    # Waiting for it holds a thread, even once the browser has given up. Participants need the others.
    if not site().console_job.acquire(blocking=False):
        raise UserError("The console is still working on an earlier request. Wait a little, then reload.")
    try:
        done = subprocess.run(line, capture_output=True, encoding="utf-8", errors="replace", check=False)
    finally:
        site().console_job.release()
    if done.returncode:
        raise UserError(
            done.stderr.split("Error: ", 1)[-1].strip()[-2000:] or "The work was interrupted. Try again."
        )
    return done.stdout


def current_fingerprint() -> str:
    study, folder = header(site().database), site().folder
    return fingerprint(folder, load_config(folder)) if study.state == "draft" else str(study.fingerprint)


@lru_cache(8)
def check_report(folder: Path, fingerprint: str) -> dict[str, Any]:
    report: dict[str, Any] = json.loads(command("check", folder, "--json"))
    return report


def current_presenter() -> Presenter:
    """In draft, checking the study also stores the bank of the files as they are now."""
    wanted = current_fingerprint()
    if header(site().database).fingerprint != wanted:
        check_report.cache_clear()
        check_report(site().folder, wanted)
    return site().presenter(wanted)


def viewing_simulated() -> bool:
    """As asked. Otherwise real people, unless there are only simulated ones."""
    if (asked := request.values.get("simulated")) is not None:
        return asked == "1"
    return not headcount(site().database, False) and headcount(site().database, True) > 0


def accuracy_visible(simulated: bool) -> bool:
    database = site().database
    return (
        simulated
        or header(database).state == "closed"
        or any(e["action"] == "reveal" for e in history(database))
    )
