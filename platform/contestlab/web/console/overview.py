"""Watch a study, and launch, pause or close it."""

from flask import abort, redirect, request, url_for
from flask.typing import ResponseReturnValue

from contestlab.store import monitoring
from contestlab.store.lifecycle import header, later_edits, set_state
from contestlab.store.recruiting import exit_codes
from contestlab.web.console.common import blueprint, command, page, viewing_simulated
from contestlab.web.participant.recruiters import entry_link
from contestlab.web.site import site


@blueprint.get("/")
def overview() -> str:
    database, study = site().database, header(site().database)
    if study.fingerprint is None:
        return page("overview", watch=None)
    config, simulated = site().presenter(study.fingerprint).config, viewing_simulated()
    return page(
        "overview",
        watch=monitoring.overview(database, config, simulated),
        study=config,
        simulated=simulated,
        link=entry_link(config.recruiting, request.host_url),
        codes=exit_codes(config.recruiting, study),
        history=monitoring.history(database)[-20:][::-1],
        edited=None if "live" in request.args else later_edits(database, site().folder),
    )


@blueprint.post("/state")
def change_state() -> ResponseReturnValue:
    match request.form.get("to"):
        case "open" if header(site().database).state == "draft":
            command("launch", site().folder)
        case "open":
            set_state(site().database, "open")
        case "paused":
            set_state(site().database, "paused")
        case "closed" if request.form.get("sure"):
            set_state(site().database, "closed")
        case _:
            abort(400)
    return redirect(url_for(".overview"), 303)
