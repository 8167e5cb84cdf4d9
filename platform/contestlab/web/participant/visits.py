"""The blueprint, and how a request finds its participant."""

import re

from flask import Blueprint, abort

from contestlab.store.lifecycle import Header
from contestlab.store.runs import Run, find_run
from contestlab.study.presenter import Presenter
from contestlab.web.protection import csrf
from contestlab.web.site import site

blueprint = Blueprint("participant", __name__)
csrf.exempt(blueprint)
_TOKEN = re.compile(r"[0-9a-f]{32}")


def run_of(token: str) -> Run | None:
    return find_run(site().database, token) if _TOKEN.fullmatch(token) else None


def visit(token: str) -> tuple[Run, Presenter]:
    """The person's state, read afresh on every request."""
    if (run := run_of(token)) is None:
        abort(404)
    return run, site().presenter(run.fingerprint)


def cookie_name(study: Header) -> str:
    """The cookie only leads a browser back to its run. Everything works without it."""
    return f"run_{study.sign('cookie')[:8]}"
