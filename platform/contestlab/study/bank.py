"""Everything that a launch freezes, as plain data. A server needs nothing else."""

import json
import platform
from dataclasses import asdict, dataclass, fields
from functools import cached_property
from importlib.metadata import version
from pathlib import Path
from typing import Any, NamedTuple

from contestlab.assistance import Assistance, Materials, Prepared
from contestlab.progress import Progress, silent
from contestlab.study import folder as files
from contestlab.study import model
from contestlab.study.cases import Case, choose_cases
from contestlab.study.config import FROZEN, Config
from contestlab.tables import Dataset
from contestlab.tables.text import read_text


class Item(NamedTuple):
    case: Case
    flipped: bool

    @property
    def shown(self) -> bool:
        """Whether the shown decision is the favourable one."""
        return self.case.decision != self.flipped


@dataclass(frozen=True, eq=False)
class Bank:
    fingerprint: str
    basis: str
    config: Config
    source: str
    """study.toml as written."""
    texts: dict[str, dict[str, str]]
    templates: dict[str, str]
    """Those of plug-ins."""
    interactive: list[str]
    """The conditions that answer claims."""
    pool: list[Case]
    practice: list[Case]
    """The last one is the worked example that introduces each kind of help."""
    prepared: dict[str, dict[str, list[Prepared]]]
    """By condition, by case, then for the unfavourable and the favourable shown decision."""
    notes: list[str]
    versions: dict[str, str]
    dataset: Dataset

    def help(self, condition: str, item: Item) -> Prepared:
        return self.prepared[condition][item.case.name][item.shown]

    @cached_property
    def materials(self) -> Materials:
        return model.materials(self.config, self.dataset)

    def to_json(self) -> str:
        """All but the dataset, which has a format of its own."""
        document = {
            field.name: getattr(self, field.name) for field in fields(self) if field.name != "dataset"
        }
        document |= {"pool": list(map(asdict, self.pool)), "practice": list(map(asdict, self.practice))}
        return json.dumps(document | {"config": self.config.model_dump(mode="json")})

    @classmethod
    def from_json(cls, stored: str, dataset: Dataset) -> "Bank":
        document = json.loads(stored)
        document |= {key: [Case(**case) for case in document[key]] for key in ("pool", "practice")}
        return cls(
            **document
            | {"config": Config.model_validate(document["config"], context=FROZEN), "dataset": dataset}
        )


def build_bank(folder: Path, progress: Progress = silent, earlier: Bank | None = None) -> Bank:
    """The items of an `earlier` bank are reused when only wording or the design has changed."""
    config = files.load_config(folder)
    fingerprint, basis = files.fingerprint(folder, config), files.item_basis(folder, config)
    progress("Reading the table", 0, 0)
    dataset, notes = files.load_dataset(folder, config, progress)
    if len(dataset) > config.model.training_rows and config.model.kind not in ("function", "recorded"):
        notes.append(f"The model learns from {config.model.training_rows:,} of the {len(dataset):,} rows.")
    helpers = {name: files.load_assistance(name, kind, folder) for name, kind in config.conditions.items()}
    if earlier and (earlier.basis, earlier.versions) == (basis, versions()):
        pool, practice, prepared = earlier.pool, earlier.practice, earlier.prepared
    else:
        progress("Training the model", 0, 0)
        materials = model.materials(config, dataset, model.build_model(folder, config, dataset))
        progress("Choosing cases", 0, 0)
        pool, practice = choose_cases(config, dataset, materials)
        prepared = _prepare(helpers, materials, [*pool, practice[-1]], progress)
    return Bank(
        fingerprint=fingerprint,
        basis=basis,
        config=config,
        source=read_text(files.config_file(folder)),
        texts=files.load_texts(folder, config),
        templates=files.plugin_templates(folder, config),
        interactive=[name for name, helper in helpers.items() if helper.interactive],
        pool=pool,
        practice=practice,
        prepared=prepared,
        notes=notes,
        versions=versions(),
        dataset=dataset,
    )


def _prepare(
    helpers: dict[str, Assistance], materials: Materials, cases: list[Case], progress: Progress
) -> dict[str, dict[str, list[Prepared]]]:
    prepared: dict[str, dict[str, list[Prepared]]] = {name: {} for name in helpers}
    for done, case in enumerate(cases):
        progress("Preparing assistance", done, len(cases))
        for name, helper in helpers.items():
            prepared[name][case.name] = [
                plain(helper.prepare(materials, case.row, shown)) for shown in (False, True)
            ]
    return prepared


def plain(data: Any) -> Any:
    """As it will be after storing. NumPy's numbers and arrays become Python's."""
    return json.loads(json.dumps(data, default=lambda value: value.tolist()))


def versions() -> dict[str, str]:
    packages = ("contestlab", "numpy", "pandas", "scipy", "scikit-learn", "statsmodels")
    return {"python": platform.python_version()} | {name: version(name) for name in packages}
