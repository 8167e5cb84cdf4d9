"""The researcher's login, for the console and the desk. There is no way to turn it off."""

import hmac

from flask import Blueprint, redirect, render_template, request, session, url_for
from flask.typing import ResponseReturnValue

from contestlab.store.lifecycle import Header, header
from contestlab.web.site import site

blueprint = Blueprint("login", __name__)
_TRIES = 5


def require_login() -> ResponseReturnValue | None:
    if "researcher" in session and hmac.compare_digest(
        session["researcher"], _proof(header(site().database))
    ):
        return None
    return redirect(url_for("login.log_in"), 303)


@blueprint.route("/login", methods=["GET", "POST"])
def log_in() -> ResponseReturnValue:
    if request.method != "POST":
        return render_template("login.html")
    failures, study = site().failed_logins, header(site().database)
    if failures.recent(request.remote_addr) >= _TRIES:
        return render_template("login.html", problem="Too many wrong tries. Wait five minutes."), 429
    if not hmac.compare_digest(
        request.form.get("secret", "").strip().encode(), study.console_secret.encode()
    ):
        failures.add(request.remote_addr)
        return render_template("login.html", problem="That isn't this study's secret. Copy it again."), 401
    session.clear()
    session["researcher"] = _proof(study)
    return redirect(url_for(site().home), 303)


@blueprint.post("/logout")
def log_out() -> ResponseReturnValue:
    session.clear()
    return redirect(url_for("login.log_in"), 303)


def _proof(study: Header) -> str:
    """Tied to the secret, so that rotating it logs everyone out."""
    return study.sign("login", study.console_secret)
