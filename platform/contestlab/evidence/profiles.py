"""Rows counted by distinct profile, so that a search costs the same however often rows repeat."""

from dataclasses import dataclass

import numpy as np

from contestlab.tables import Dataset
from contestlab.tables.dataset import Codes
from contestlab.tables.feature import Bools, Floats, Ints

_CELLS_AT_ONCE = 200_000


class Bins:
    """Every value of every feature, laid end to end. A condition is then a range of bins."""

    def __init__(self, dataset: Dataset) -> None:
        features = dataset.features
        sizes = [len(feature.numbers) for feature in features]
        self.edges = np.cumsum([0, *sizes], dtype=np.int32)
        self.feature = np.repeat(np.arange(len(features), dtype=np.int32), sizes)
        self.number = np.concatenate([feature.numbers for feature in features])
        self.ordered = np.repeat([feature.ordered for feature in features], sizes)


@dataclass(frozen=True)
class Profiles:
    bins: Bins
    cells: Codes
    """Shape (features, profiles): twice the bin, plus 1 when the outcome is favourable."""
    weights: Floats

    def within(self, feature: int, low: int, high: int) -> "Profiles":
        """Those whose bin for this feature is at least `low` and below `high`."""
        cells = self.cells[feature]
        keep = np.flatnonzero((cells >= 2 * low) & (cells < 2 * high))
        return Profiles(self.bins, self.cells.take(keep, axis=1), self.weights[keep])

    def without_one(self, profile: int) -> "Profiles":
        weights = self.weights.copy()
        weights[profile] -= 1
        return Profiles(self.bins, self.cells, weights)

    def totals(self, favourable: bool) -> tuple[int, int]:
        """The number of rows, and of those with the outcome."""
        cover, good = int(self.weights.sum()), int((self.weights * (self.cells[0] & 1)).sum())
        return cover, good if favourable else cover - good

    def tally(self) -> Floats:
        """Shape (bins, 2): the rows in each bin with the unfavourable and the favourable outcome."""
        edges, parts = self.bins.edges, []
        step = max(1, _CELLS_AT_ONCE // max(1, len(self.weights)))
        for first in range(0, len(self.cells), step):
            cells = self.cells[first : first + step]
            start, stop = 2 * edges[first], 2 * edges[first + len(cells)]
            weights = np.concatenate([self.weights] * len(cells))
            parts.append(np.bincount(cells.ravel() - start, weights, stop - start))
        return np.concatenate(parts, dtype=np.float64).reshape(-1, 2)


def distinct(codes: Codes) -> tuple[Ints, Ints]:
    """The first row of each distinct column of `codes`, and each row's place among those."""
    keys, size = np.zeros(codes.shape[1], dtype=np.int64), 1
    for column in codes:
        values = int(column.max(initial=0)) + 1
        if size * values >= 2**62:
            seen, keys = np.unique(keys, return_inverse=True)
            size = len(seen)
            if size == len(keys):
                break
        keys, size = keys * values + column, size * values
    _, first, inverse = np.unique(keys, return_index=True, return_inverse=True)
    return first, inverse


def count_profiles(dataset: Dataset, favourable: Bools) -> tuple[Profiles, Ints]:
    """All rows as profiles, and each row's profile."""
    bins = Bins(dataset)
    cells = dataset.codes + bins.edges[:-1, None]
    cells *= 2
    cells += favourable
    first, inverse = distinct(cells)
    if len(first) == len(dataset):
        return Profiles(bins, cells, np.ones(len(dataset))), np.arange(len(dataset))
    return Profiles(bins, cells.take(first, axis=1), np.bincount(inverse).astype(np.float64)), inverse
