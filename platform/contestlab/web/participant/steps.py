"""One address per participant, which always shows the page that they are on."""

from flask import redirect, request
from flask.typing import ResponseReturnValue

from contestlab.store.runs import Run, advance, keep_draft
from contestlab.study.presenter import Presenter
from contestlab.study.submissions import read_submission
from contestlab.web.pages import render_step, typed_in
from contestlab.web.participant.exits import grant_credit, last_page
from contestlab.web.participant.visits import blueprint, visit
from contestlab.web.site import site


@blueprint.get("/p/<token>")
def show(token: str) -> str:
    run, presenter = visit(token)
    if run.status != "active" or run.state == "closed":
        return last_page(presenter, run, f"/p/{token}")
    return _page(presenter, run, f"/p/{token}")


@blueprint.post("/p/<token>")
def submit(token: str) -> ResponseReturnValue:
    (run, presenter), form, link = visit(token), request.form, f"/p/{token}"
    if run.status != "active" or run.state == "closed" or form.get("step") != str(run.step):
        return redirect(link, 303)
    path = presenter.path(run.slot)
    step = path[run.step]
    if "claim" in request.args:
        if step.condition and step.item and presenter.takes_claims(step):
            allowed = run.claims < presenter.config.limits.claims_per_task
            reply = presenter.respond(step.condition, step.item, form) if allowed else None
            keep_draft(site().database, presenter, run, typed_in(step, form), reply)
        return redirect(f"{link}#result", 303)
    submission = read_submission(presenter.config, path, run.step, form, run.language)
    if submission.problems:
        return _page(presenter, run, link, typed_in(step, form), submission.problems)
    if advance(site().database, presenter, run, submission) and submission.status == "completed":
        grant_credit(presenter, run)
    return redirect(link, 303)


@blueprint.post("/p/<token>/credit")
def retry_credit(token: str) -> ResponseReturnValue:
    run, presenter = visit(token)
    if run.status == "completed":
        grant_credit(presenter, run)
    return redirect(f"/p/{token}", 303)


def _page(
    presenter: Presenter,
    run: Run,
    link: str,
    typed: dict[str, str] | None = None,
    problems: dict[str, str] | None = None,
) -> str:
    return render_step(
        presenter,
        presenter.path(run.slot),
        run.step,
        run.language,
        run.drafted() | ({} if typed is None else {"typed": typed}),
        link=link,
        action=link,
        problems=problems or {},
        out_of_claims=run.claims >= presenter.config.limits.claims_per_task,
    )
