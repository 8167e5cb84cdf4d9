"""A participant downloads or erases their data with their own link."""

import json

from flask import Response, abort, redirect, request
from flask.typing import ResponseReturnValue

from contestlab.store.lifecycle import header
from contestlab.store.people import erase, personal_data
from contestlab.web.pages import render
from contestlab.web.participant.entry import chosen_language
from contestlab.web.participant.exits import exit_page
from contestlab.web.participant.visits import blueprint, cookie_name, run_of, visit
from contestlab.web.site import site


@blueprint.get("/p/<token>/data")
def choices(token: str) -> str:
    run, presenter = visit(token)
    address = f"{request.host_url}p/{token}"
    return render("participant/data.html", run.language, presenter, own=f"/p/{token}", address=address)


@blueprint.get("/p/<token>/data.json")
def download(token: str) -> Response:
    return personal_file(visit(token)[0].id)


def personal_file(participant: int) -> Response:
    text = json.dumps(personal_data(site().database, participant), indent=2, ensure_ascii=False)
    return Response(
        text,
        mimetype="application/json",
        headers={"Content-Disposition": "attachment; filename=my-data.json"},
    )


@blueprint.post("/p/<token>/erase")
def erase_own(token: str) -> ResponseReturnValue:
    if run := run_of(token):  # On a double click, the run is already gone.
        if not request.form.get("sure"):
            return redirect(f"/p/{token}/data", 303)
        erase(site().database, run.id, by="participant")
    response = redirect(f"/erased?lang={run.language}" if run else "/erased", 303)
    response.delete_cookie(cookie_name(header(site().database)))
    return response


@blueprint.get("/erased")
def erased() -> str:
    study = header(site().database)
    if study.fingerprint is None or study.state == "draft":
        abort(404)
    presenter = site().presenter(study.fingerprint)
    return exit_page(presenter, "erased", chosen_language(presenter))
