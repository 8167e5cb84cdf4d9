"""The general rule behind a relative claim (Equation 2), counted over pairs of rows.

As in the equation, a pair is (x, y): y stands for the comparator, which has the wanted outcome, and x for
the case that is compared to it. A *partner* of x is a y that x compares to as claimed.
"""

import math
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from contestlab.evidence.pair_samples import COMPARE, PairSample, estimate_once
from contestlab.evidence.profiles import DistinctRows, distinct
from contestlab.tables import Dataset
from contestlab.tables.conditions import Op
from contestlab.tables.dataset import Codes
from contestlab.tables.feature import Bools

_GRID_CELLS = 2_000_000
_EXACT_COMPARISONS = 200_000_000
_ROWS_AT_ONCE = 256

CodesByPlace = dict[int, Codes] | Codes
"""The codes of all features, or at least of the compared ones, by their places."""
Columns = list[Codes] | Codes
"""The codes of each compared feature. A list of them spares a copy of a large table."""
Comparison = tuple[tuple[int, Op], ...]
"""For each feature's place, how x stands to y."""


@dataclass(frozen=True)
class Pairs:
    """Of `cover` ordered pairs (x, y) where y has the outcome and x compares to y as claimed,
    x has it too in `count`. Pairs aren't independent, so this figure gets no test."""

    cover: int
    count: int
    exact: bool = True
    """False when the table is too large to count, and both numbers are estimates from a seeded sample."""


def comparable_rows(dataset: Dataset, comparison: Comparison) -> Bools | None:
    """Mark the rows that can be in a pair, or return None if all can. A state is above or below nothing."""
    kept = None
    for place, op in comparison:
        feature = dataset.features[place]
        if not feature.states or op == "=":
            continue
        for code_of_state in np.flatnonzero(feature.is_state(feature.numbers)).tolist():
            is_outside_state = dataset.codes[place] != code_of_state
            kept = is_outside_state if kept is None else kept & is_outside_state
    return kept


def compared_codes(dataset: Dataset, comparison: Comparison, kept: Bools) -> CodesByPlace:
    """Return the codes of the kept rows, on the compared features alone."""
    rows = np.flatnonzero(kept)
    return {place: dataset.codes[place].take(rows) for place, _ in comparison}


class PairCounter:
    """Counts the pairs among a dataset's comparable rows, where `favourable` is the wanted outcome."""

    def __init__(self, dataset: Dataset, favourable: bool) -> None:
        self._dataset = dataset
        self._wanted = dataset.favourable == favourable
        self._sample = PairSample(dataset.codes, self._wanted)
        # Many cases ask for the same comparison.
        self.count = lru_cache(512)(self._count)

    def prepare(self, comparison: Comparison) -> None:
        """Get ready for estimates on any of these features, if the dataset is so large that it needs them."""
        if len(self._dataset) ** 2 > _EXACT_COMPARISONS and self._wanted.any():
            self._sample.estimate(comparison)  # The sample remembers the work on each feature.

    def _count(self, comparison: Comparison) -> Pairs:
        kept = comparable_rows(self._dataset, comparison)
        if kept is not None:
            codes = compared_codes(self._dataset, comparison, kept)
            return count_pairs(codes, self._wanted.compress(kept), comparison)
        counted = _count_exactly(self._dataset.codes, self._wanted, comparison)
        if counted is not None:
            return counted
        return Pairs(*self._sample.estimate(comparison), exact=False)


def count_pairs(codes: CodesByPlace, wanted: Bools, comparison: Comparison) -> Pairs:
    """Count the pairs of two different rows, by the cheapest method that the sizes allow.

    `wanted` says which rows have the wanted outcome.
    """
    counted = _count_exactly(codes, wanted, comparison)
    if counted is not None:
        return counted
    ops = [op for _, op in comparison]
    columns = [codes[place] for place, _ in comparison]
    return Pairs(*estimate_once(columns, wanted, ops), exact=False)


def _count_exactly(codes: CodesByPlace, wanted: Bools, comparison: Comparison) -> Pairs | None:
    """Return None if that would take too long."""
    if not wanted.any():
        return Pairs(cover=0, count=0)
    if not comparison:  # Every row is then a partner of every other.
        ys = int(np.count_nonzero(wanted))
        return Pairs(cover=ys * (len(wanted) - 1), count=ys * (ys - 1))
    ops = [op for _, op in comparison]
    columns = [codes[place] for place, _ in comparison]
    shape = [int(column.max(initial=0)) + 1 for column in columns]
    # The grid of a single feature is always affordable, however many values it has.
    if math.prod(shape) <= max(_GRID_CELLS, *shape):
        return _without_self_pairs(_count_on_grid(columns, wanted, ops, shape), wanted)
    most_rows = math.isqrt(_EXACT_COMPARISONS // len(ops))
    rows = _distinct_if_few(columns, most_rows) if max(shape) <= most_rows else None
    if rows is not None:
        return _without_self_pairs(_count_by_distinct_rows(columns, wanted, ops, rows), wanted)
    return None


def _distinct_if_few(columns: Columns, most: int) -> DistinctRows | None:
    """Group equal rows, unless over `most` differ. In a large table, the first rows usually show that."""
    first_rows = np.array([column[: 4 * most] for column in columns])
    if len(distinct(first_rows).first) > most:
        return None
    rows = distinct(np.array(columns))
    return rows if len(rows.first) <= most else None


def without_row(pairs: Pairs, codes: CodesByPlace, wanted: Bools, comparison: Comparison, row: int) -> Pairs:
    """Take away the pairs that one row is part of. An estimate is returned as it is."""
    if not pairs.exact:
        return pairs
    ops = [op for _, op in comparison]
    columns = [codes[place] for place, _ in comparison]
    own = [column[[row]] for column in columns]
    others = np.ones(len(wanted), dtype=bool)
    others[row] = False
    pairs_as_x = int(np.count_nonzero(_compares(own, columns, ops) & wanted & others))
    if not wanted[row]:  # Such a row is never a y, and as an x it adds nothing to the count.
        return Pairs(pairs.cover - pairs_as_x, pairs.count)
    its_xs = _compares(columns, own, ops) & others
    return Pairs(
        cover=pairs.cover - pairs_as_x - int(np.count_nonzero(its_xs)),
        count=pairs.count - pairs_as_x - int(np.count_nonzero(its_xs & wanted)),
    )


def _without_self_pairs(pairs: Pairs, wanted: Bools) -> Pairs:
    """A row always compares to itself as claimed, so the exact methods pair each y with itself."""
    ys = int(np.count_nonzero(wanted))
    return Pairs(pairs.cover - ys, pairs.count - ys)


def _count_on_grid(columns: Columns, wanted: Bools, ops: list[Op], shape: list[int]) -> Pairs:
    """Count on a grid that has an axis for each feature, and a cell for each combination of values."""
    cell_of_row = columns[0]
    for column, size in zip(columns[1:], shape[1:], strict=True):
        cell_of_row = cell_of_row * size + column
    cell_of_y = cell_of_row.compress(wanted)
    grid = np.bincount(cell_of_y, minlength=math.prod(shape)).astype(np.int32).reshape(shape)
    # Cumulative sums turn the number of ys in each cell into the number of partners of an x in that cell.
    for axis, op in enumerate(ops):
        if op != "=":
            view = grid if op == ">=" else np.flip(grid, axis)
            np.cumsum(view, axis=axis, out=view)
    cover = grid.take(cell_of_row).sum(dtype=np.int64)
    count = grid.take(cell_of_y).sum(dtype=np.int64)
    return Pairs(int(cover), int(count))


def _count_by_distinct_rows(columns: Columns, wanted: Bools, ops: list[Op], rows: DistinctRows) -> Pairs:
    """Compare every distinct row with every other, and weigh each by how often it occurs."""
    distinct_columns = np.array([column[rows.first] for column in columns])
    copies = np.bincount(rows.of_row)
    wanted_copies = np.bincount(rows.of_row[wanted], minlength=len(rows.first))
    cover = 0
    count = 0
    for start in range(0, len(rows.first), _ROWS_AT_ONCE):
        xs = slice(start, start + _ROWS_AT_ONCE)
        met = _compares(distinct_columns[:, xs, None], distinct_columns[:, None, :], ops)
        partners = met @ wanted_copies
        cover += int(partners @ copies[xs])
        count += int(partners @ wanted_copies[xs])
    return Pairs(cover, count)


def _compares(xs: Columns, ys: Columns, ops: list[Op]) -> Bools:
    """Return where x compares to y as claimed. Features lie on the first axis, and other axes broadcast."""
    shapes = [column.shape for column in (*xs, *ys)]
    met = np.ones(np.broadcast_shapes(*shapes), dtype=bool)
    for x, y, op in zip(xs, ys, ops, strict=True):
        met &= COMPARE[op](x, y)
    return met
