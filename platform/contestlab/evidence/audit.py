"""How the people whom some conditions cover differ from everyone, by audit column."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from contestlab.tables import Condition, Dataset


@dataclass(frozen=True)
class Group:
    name: str
    everyone: int
    """The group's rows in the whole table."""
    cover: int
    """Those that meet the conditions."""
    count: int
    """Those of them that have the outcome."""


def audit(dataset: Dataset, conditions: Iterable[Condition], favourable: bool) -> dict[str, list[Group]]:
    """For each audit column, its groups, largest first."""
    covered, columns = dataset.meeting(conditions), {}
    for column, (names, codes) in dataset.audit.items():
        subsets = codes, codes[covered], codes[covered & (dataset.favourable == favourable)]
        counts = (np.bincount(subset, minlength=len(names)).tolist() for subset in subsets)
        columns[column] = sorted(map(Group, names, *counts), key=lambda group: -group.everyone)
    return columns
