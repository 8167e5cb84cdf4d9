"""Rows counted by distinct profile, so that a search costs the same however often rows repeat."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from contestlab.tables import Dataset
from contestlab.tables.dataset import Codes
from contestlab.tables.feature import Bools, Floats, Ints

_CELLS_AT_ONCE = 200_000
_FEW_BINS = 5000


@dataclass(frozen=True, eq=False)
class Bins:
    """Every value of every feature, laid end to end. A condition is then a range of bins."""

    edges: Ints
    """Where each feature's bins start, and where the last one's end."""
    number: Floats

    @cached_property
    def feature(self) -> Codes:
        return np.repeat(np.arange(len(self.edges) - 1, dtype=np.int32), np.diff(self.edges))

    @cached_property
    def most(self) -> int:
        """The most bins that one feature has."""
        return int(np.diff(self.edges).max())

    def span(self, feature: int, low: float, high: float) -> tuple[int, int]:
        """The first of a feature's bins from `low`, and the first beyond `high`."""
        start, stop = self.edges[feature : feature + 2].tolist()
        numbers = self.number[start:stop]
        return start + int(numbers.searchsorted(low)), start + int(numbers.searchsorted(high, "right"))


@dataclass(frozen=True)
class Profiles:
    bins: Bins
    cells: Codes
    """Shape (features, profiles): twice the bin, plus 1 when the outcome is favourable."""
    weights: Floats

    def within(self, spans: Iterable[tuple[int, int]]) -> "Profiles":
        """Those that fall in each of these ranges of bins, each of one feature."""
        met = np.ones(len(self.weights), dtype=bool)
        for low, high in spans:
            cells = self.cells[self.bins.feature[low] if low < high else 0]
            met &= (cells >= 2 * low) & (cells < 2 * high)
        if len(keep := np.flatnonzero(met)) == len(met):
            return self
        kept = Profiles(self.bins, self.cells.take(keep, axis=1), self.weights[keep])
        return (
            kept._compacted()
            if len(self.bins.number) > _FEW_BINS and 3 * len(keep) < self.bins.most
            else kept
        )

    def _compacted(self) -> "Profiles":
        """Without empty bins. A continuous feature has a bin per row, and each step visits every bin."""
        used = np.zeros(len(self.bins.number), dtype=bool)
        used[self.cells >> 1] = True
        before = np.concatenate([[0], used.cumsum()], dtype=np.int32)
        bins = Bins(before[self.bins.edges].astype(np.intp), self.bins.number[used])
        return Profiles(bins, 2 * before[self.cells >> 1] + (self.cells & 1), self.weights)

    def without_one(self, profile: int) -> "Profiles":
        weights = self.weights.copy()
        weights[profile] -= 1
        rest = Profiles(self.bins, self.cells, weights)
        rest.__dict__["tally"] = tally = self.tally.copy()  # Far cheaper than counting again.
        tally.ravel()[self.cells[:, profile]] -= 1
        return rest

    def totals(self, favourable: bool) -> tuple[int, int]:
        """The number of rows, and of those with the outcome."""
        bad, good = self.tally[: self.bins.edges[1]].sum(axis=0).tolist()
        return int(bad + good), int(good if favourable else bad)

    @cached_property
    def tally(self) -> Floats:
        """Shape (bins, 2): the rows in each bin with the unfavourable and the favourable outcome."""
        edges, parts = self.bins.edges, []
        step = max(1, _CELLS_AT_ONCE // max(1, len(self.weights)))
        for first in range(0, len(self.cells), step):
            cells = self.cells[first : first + step]
            start, stop = 2 * int(edges[first]), 2 * int(edges[first + len(cells)])
            weights = np.concatenate([self.weights] * len(cells)) if len(cells) > 1 else self.weights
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
    domains = [feature.numbers for feature in dataset.features]
    bins = Bins(np.cumsum([0, *map(len, domains)]), np.concatenate(domains))
    cells = dataset.codes + bins.edges[:-1, None].astype(np.int32)
    cells *= 2
    cells += favourable
    first, inverse = distinct(cells)
    if len(first) == len(dataset):
        return Profiles(bins, cells, np.ones(len(dataset))), np.arange(len(dataset))
    return Profiles(bins, cells.take(first, axis=1), np.bincount(inverse).astype(np.float64)), inverse
