"""A training table in the form that the engines use. It needs no pandas."""

import io
import json
import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from contestlab.errors import UserError
from contestlab.tables.conditions import Condition, bounds, find_feature
from contestlab.tables.feature import Bools, Feature, Floats, Ints, Value

Codes = NDArray[np.int32]


@dataclass(frozen=True, eq=False)
class Dataset:
    features: tuple[Feature, ...]
    codes: Codes
    """Shape (features, rows): each value's place in its feature's `numbers`."""
    target: Feature
    """The outcome column, with two levels: the unfavourable one, then the favourable one."""
    favourable: Bools
    """Whether each row had the favourable outcome."""
    row_numbers: NDArray[np.int64]
    """Each row's number among the file's data rows, from 1. Dropped rows leave gaps."""
    decisions: Bools | None = None
    """Whether each row's recorded decision was favourable, where the table has such a column."""
    audit: Mapping[str, tuple[tuple[str, ...], Codes]] = field(default_factory=dict)
    """Columns for audits only: their groups, and each row's group."""

    def __len__(self) -> int:
        return len(self.favourable)

    @property
    def domain_size(self) -> int:
        """How many combinations of the features' values there are."""
        return math.prod(len(feature.numbers) for feature in self.features)

    def points(self, rows: Ints | slice = slice(None)) -> Floats:
        """Shape (rows, features)."""
        return np.column_stack([f.numbers[c[rows]] for f, c in zip(self.features, self.codes, strict=True)])

    def point_of_row(self, row: int) -> Floats:
        return np.array([f.numbers[c] for f, c in zip(self.features, self.codes[:, row], strict=True)])

    def point(self, case: Mapping[str, object]) -> Floats:
        """The point of a case that gives a value for every feature."""
        given = {find_feature(self.features, name): value for name, value in case.items()}
        if absent := [f.name for place, f in enumerate(self.features) if place not in given]:
            raise UserError(f"The case has no value for {', '.join(absent)}. Give one for every feature.")
        return np.array([f.number(given[place]) for place, f in enumerate(self.features)])

    def case(self, point: Floats) -> dict[str, Value]:
        return {f.name: f.value(number) for f, number in zip(self.features, point, strict=True)}

    def row(self, number: int) -> int:
        """The place of the row with this number in the file."""
        place = int(np.searchsorted(self.row_numbers, min(max(number, 0), self.row_numbers[-1])))
        if self.row_numbers[place] != number:
            raise UserError(
                f"There is no usable row {number}. Rows are numbered from 1 to {self.row_numbers[-1]} "
                "below the header, and one that was dropped for a missing value can't be used."
            )
        return place

    def meeting(self, conditions: Iterable[Condition]) -> Bools:
        """Which rows meet all the conditions."""
        met = np.ones(len(self), dtype=bool)
        for place, (low, high) in bounds(self.features, conditions).items():
            numbers = self.features[place].numbers
            met &= ((numbers >= low) & (numbers <= high))[self.codes[place]]
        return met

    def to_bytes(self) -> bytes:
        """NumPy's npz format, of plain arrays and JSON: never a pickle."""
        header = {
            "features": [[f.name, f.kind, f.levels] for f in self.features],
            "target": [self.target.name, self.target.levels],
            "audit": [[name, groups] for name, (groups, _) in self.audit.items()],
        }
        arrays: dict[str, Any] = {
            "header": np.frombuffer(json.dumps(header).encode(), dtype=np.uint8),
            "favourable": self.favourable,
            "row_numbers": self.row_numbers,
        }
        for i, feature in enumerate(self.features):
            arrays[f"numbers{i}"] = feature.numbers
            arrays[f"codes{i}"] = self.codes[i].astype(np.min_scalar_type(len(feature.numbers)))
        arrays |= {f"audit{i}": codes for i, (_, codes) in enumerate(self.audit.values())}
        if self.decisions is not None:
            arrays["decisions"] = self.decisions
        np.savez(buffer := io.BytesIO(), **arrays)
        return buffer.getvalue()

    @classmethod
    def from_bytes(cls, stored: bytes) -> "Dataset":
        with np.load(io.BytesIO(stored), allow_pickle=False) as arrays:
            header = json.loads(arrays["header"].tobytes())
            features = tuple(
                Feature(name, kind, arrays[f"numbers{i}"], tuple(levels))
                for i, (name, kind, levels) in enumerate(header["features"])
            )
            return cls(
                features,
                np.array([arrays[f"codes{i}"] for i in range(len(features))], dtype=np.int32),
                Feature.of_levels(header["target"][0], tuple(header["target"][1])),
                arrays["favourable"],
                arrays["row_numbers"],
                arrays.get("decisions"),
                {
                    name: (tuple(groups), arrays[f"audit{i}"])
                    for i, (name, groups) in enumerate(header["audit"])
                },
            )
