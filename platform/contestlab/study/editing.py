"""Change study.toml from a form, keeping its comments."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import tomlkit

from contestlab.errors import UserError
from contestlab.study.folder import config_file, load_config, parse_config
from contestlab.tables.text import read_text


class ConditionEdit(NamedTuple):
    was: str
    """Its name before the edit; empty for a new one."""
    name: str
    values: dict[str, Any]


def save_source(folder: Path, source: str) -> None:
    """Only a valid config replaces the file, and it does so in one step."""
    parse_config(source, folder)
    partial = folder / "study.toml.partial"
    partial.write_text(source.replace("\r\n", "\n"), encoding="utf-8")
    partial.replace(folder / "study.toml")


def save_edits(
    folder: Path, tables: Mapping[str, Mapping[str, Any]], conditions: Sequence[ConditionEdit]
) -> None:
    """Set keys in tables (None removes one), and make `conditions` the study's conditions."""
    names = [edit.name for edit in conditions]
    if len(set(names)) < len(names):
        raise UserError("conditions: two have the same name. Rename one.")
    before, document = load_config(folder), tomlkit.parse(read_text(config_file(folder)))
    for name, values in tables.items():
        _update(document.setdefault(name, tomlkit.table()), values, getattr(before, name).model_dump())
    known = {name: condition.model_dump() for name, condition in before.conditions.items()}
    _set_conditions(document["conditions"], conditions, known)
    _follow_conditions(document.get("analysis", {}), {edit.was: edit.name for edit in conditions if edit.was})
    save_source(folder, tomlkit.dumps(document))


def _update(table: Any, values: Mapping[str, Any], current: Mapping[str, Any]) -> None:
    for key, value in values.items():
        if value is None:
            table.pop(key, None)
        elif value != current.get(key):
            table[key] = value


def _set_conditions(
    section: Any, edits: Sequence[ConditionEdit], known: Mapping[str, Mapping[str, Any]]
) -> None:
    tables = {}
    for edit in edits:
        table = section[edit.was] if edit.was in section else tomlkit.table()
        _update(
            table,
            {key: None for key in table if key not in edit.values} | edit.values,
            known.get(edit.was, {}),
        )
        tables[edit.name] = table
    if list(tables) == list(section) and all(edit.was == edit.name for edit in edits):
        return
    # The comments above the next section are parsed as the tail of the last table, so they must move.
    tail = _take_tail(section[list(section)[-1]])
    for name in list(section):
        del section[name]
    for name, table in tables.items():
        if isinstance(table, tomlkit.items.Table):
            table.invalidate_display_name()
        section[name] = table
    for part in tail if tables and isinstance(table, tomlkit.items.Table) else []:
        table.add(part)


def _take_tail(table: Any) -> list[Any]:
    body, tail = table.value.body if isinstance(table, tomlkit.items.Table) else [], list[Any]()
    while body and body[-1][0] is None:
        tail.insert(0, body.pop()[1])
    return tail


def _follow_conditions(plan: Any, renamed: Mapping[str, str]) -> None:
    """The analysis plan follows a renamed condition, and forgets a removed one."""
    if "reference" in plan:
        _update(plan, {"reference": renamed.get(plan["reference"])}, plan)
    contrasts = plan.get("contrasts", [])
    for place in reversed(range(len(contrasts))):
        contrast = contrasts[place]
        sides = {
            side: [renamed[n] for n in contrast[side] if n in renamed] for side in ("conditions", "against")
        }
        _update(contrast, sides, contrast)
        if not all(sides.values()):
            del contrasts[place]
