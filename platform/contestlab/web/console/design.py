"""Edit a draft's design and conditions, and read its check report."""

from collections.abc import Mapping
from hashlib import sha256
from typing import Any

from flask import redirect, request, url_for
from flask.typing import ResponseReturnValue

from contestlab.assistance.registry import BUILT_IN
from contestlab.errors import UserError
from contestlab.store.lifecycle import header
from contestlab.study.config import Config, json_schema
from contestlab.study.editing import ConditionEdit, save_edits, save_source
from contestlab.study.folder import config_file, parse_config
from contestlab.tables import read_text
from contestlab.web.console.common import (
    blueprint,
    check_report,
    current_fingerprint,
    current_presenter,
    page,
)
from contestlab.web.site import site

_SCHEMA = json_schema()["$defs"]
_FIELDS = {
    "design": _SCHEMA["Design"]["properties"],
    "cases": {
        key: field for key, field in _SCHEMA["Cases"]["properties"].items() if key in ("pool", "selection")
    },
}
_SETTINGS = {
    key: field for key, field in _SCHEMA["StudyCondition"]["properties"].items() if key != "assistance"
}
_USES = {
    key: [name for name, kind in BUILT_IN.items() if key in kind.Settings.model_fields] for key in _SETTINGS
}


@blueprint.get("/check")
def check() -> str:
    return page("check", report=check_report(site().folder, current_fingerprint()))


@blueprint.route("/design", methods=["GET", "POST"])
def design() -> ResponseReturnValue:
    folder = site().folder
    if header(site().database).state != "draft":
        frozen = page("frozen", source=current_presenter().bank.source)
        return frozen, 409 if request.method == "POST" else 200
    source, problem = read_text(config_file(folder)), None
    version = sha256(source.encode()).hexdigest()
    try:
        config = parse_config(source, folder)
    except UserError as error:
        config, problem = None, str(error)
    if request.method == "POST":
        try:
            _save(request.form, config, version)
            return redirect(url_for(".design", saved=1), 303)
        except UserError as error:
            problem = str(error)
    sent = request.form if "conditions" in request.form else None
    return page(
        "design",
        values=sent or (config and _as_form(config)),
        source=request.form.get("source", source),
        version=version,
        problem=problem,
        fields=_FIELDS,
        settings=_SETTINGS,
        uses=_USES,
        types=list(BUILT_IN),
    ), (400 if problem and request.method == "POST" else 200)


def _as_form(config: Config) -> dict[str, str]:
    values: dict[str, Any] = {
        f"{name}.{key}": getattr(getattr(config, name), key) for name in _FIELDS for key in _FIELDS[name]
    }
    for row, (name, condition) in enumerate(config.conditions.items()):
        values |= {
            f"{row}.{key}": value
            for key, value in (condition.model_dump() | {"name": name, "was": name}).items()
        }
    values["conditions"] = len(config.conditions) + 1  # The last row is blank, for a new condition.
    return {key: str(value) for key, value in values.items() if value is not None and value is not False}


def _save(form: Mapping[str, str], config: Config | None, version: str) -> None:
    if form.get("version") != version:
        raise UserError(
            "study.toml changed since this page was loaded. Save again to overwrite that, or reload."
        )
    if "source" in form or config is None:
        save_source(site().folder, form.get("source", ""))
        return
    tables = {
        name: {key: _read(field, form.get(f"{name}.{key}", "")) for key, field in fields.items()}
        for name, fields in _FIELDS.items()
    }
    rows = [key.removesuffix(".name") for key in form if key.endswith(".name") and form[key].strip()]
    save_edits(
        site().folder,
        tables,
        [_condition(form, row, config) for row in rows if not form.get(f"{row}.remove")],
    )


def _condition(form: Mapping[str, str], row: str, config: Config) -> ConditionEdit:
    was, kind = form.get(f"{row}.was", ""), form.get(f"{row}.assistance", "")
    values = {
        key: _read(_SETTINGS[key], form.get(f"{row}.{key}", "")) for key in _SETTINGS if kind in _USES[key]
    }
    if kind not in BUILT_IN and was in config.conditions:  # A plug-in's settings have no fields here.
        values = config.conditions[was].model_dump()
    return ConditionEdit(was, form[f"{row}.name"].strip(), {"assistance": kind} | values)


def _read(field: Mapping[str, Any], typed: str) -> object:
    """Text that is no number is passed on, for the config's own validation to explain."""
    if field.get("type") == "boolean":
        return bool(typed)
    for convert in (int, float):
        try:
            return convert(typed)
        except ValueError:
            continue
    return typed.strip() or None
