"""Everything that a launch freezes, as plain data. A server needs nothing else."""

import json
import platform
from dataclasses import asdict, dataclass
from functools import cached_property
from importlib.metadata import version
from pathlib import Path
from typing import Any, NamedTuple

from contestlab.assistance import Materials, Prepared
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
        plain = (
            "fingerprint",
            "source",
            "texts",
            "templates",
            "interactive",
            "prepared",
            "notes",
            "versions",
        )
        document = {name: getattr(self, name) for name in plain}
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


def build_bank(folder: Path, progress: Progress = silent) -> Bank:
    config = files.load_config(folder)
    fingerprint, texts = files.fingerprint(folder, config), files.load_texts(folder, config)
    progress("Reading the table", 0, 0)
    dataset, notes = files.load_dataset(folder, config, progress)
    progress("Training the model", 0, 0)
    materials = model.materials(config, dataset, model.build_model(folder, config, dataset))
    if len(dataset) > config.model.training_rows and materials.model.probability:
        notes.append(f"The model learns from {config.model.training_rows:,} of the {len(dataset):,} rows.")
    progress("Choosing cases", 0, 0)
    pool, practice = choose_cases(config, dataset, materials)
    helpers = {name: files.load_assistance(name, kind, folder) for name, kind in config.conditions.items()}
    prepared: dict[str, dict[str, list[Prepared]]] = {name: {} for name in helpers}
    for done, case in enumerate(cases := [*pool, practice[-1]]):
        progress("Preparing assistance", done, len(cases))
        for name, helper in helpers.items():
            prepared[name][case.name] = [
                plain(helper.prepare(materials, case.row, shown)) for shown in (False, True)
            ]
    return Bank(
        fingerprint=fingerprint,
        config=config,
        source=read_text(files.config_file(folder)),
        texts=texts,
        templates=files.plugin_templates(folder, config),
        interactive=[name for name, helper in helpers.items() if helper.interactive],
        pool=pool,
        practice=practice,
        prepared=prepared,
        notes=notes,
        versions=versions(),
        dataset=dataset,
    )


def plain(data: Any) -> Any:
    """As it will be after storing. NumPy's numbers and arrays become Python's."""
    return json.loads(json.dumps(data, default=lambda value: value.tolist()))


def versions() -> dict[str, str]:
    packages = ("contestlab", "numpy", "pandas", "scipy", "scikit-learn", "statsmodels")
    return {"python": platform.python_version()} | {name: version(name) for name in packages}
