"""The general rule behind a relative claim (Equation 2), counted over pairs of rows."""

import math
from dataclasses import dataclass

import numpy as np

from contestlab.evidence.profiles import distinct
from contestlab.tables.conditions import Op
from contestlab.tables.dataset import Codes
from contestlab.tables.feature import Bools

_GRID_CELLS = 2_000_000
_EXACT_COMPARISONS = 200_000_000
_SAMPLED_PAIRS = 1_000_000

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


def count_pairs(codes: Codes, wanted: Bools, comparison: Comparison) -> Pairs:
    """Pairs of distinct rows, by the cheapest method that the sizes allow."""
    ops = [op for _, op in comparison]
    columns = codes[[place for place, _ in comparison]]
    shape = [int(column.max(initial=0)) + 1 for column in columns]
    selves = int(wanted.sum())  # A row always compares to itself as claimed.
    if not ops:
        return Pairs(selves * (len(wanted) - 1), selves * (selves - 1))
    most = math.isqrt(_EXACT_COMPARISONS // len(ops))
    if math.prod(shape) <= max(_GRID_CELLS, *shape):
        cover, count = _on_grid(columns, wanted, ops, shape)
    elif max(shape) <= most and len((found := distinct(columns))[0]) <= most:
        first, inverse = found
        rows, good = np.bincount(inverse), np.bincount(inverse[wanted], minlength=len(first))
        profiles, cover, count = columns[:, first], 0, 0
        for start in range(0, len(first), 256):
            xs = slice(start, start + 256)
            partners = _compares(profiles[:, xs, None], profiles[:, None, :], ops) @ good
            cover, count = cover + int(partners @ rows[xs]), count + int(partners @ good[xs])
    else:
        return _sampled(columns, wanted, ops)
    return Pairs(cover - selves, count - selves)


def without_row(pairs: Pairs, codes: Codes, wanted: Bools, comparison: Comparison, row: int) -> Pairs:
    """Take away the pairs that one row is part of."""
    if not pairs.exact:
        return pairs
    ops, columns = [op for _, op in comparison], codes[[place for place, _ in comparison]]
    others = np.arange(len(wanted)) != row
    as_x = int((_compares(columns[:, [row]], columns, ops) & wanted & others).sum())
    if not wanted[row]:
        return Pairs(pairs.cover - as_x, pairs.count)
    as_y = _compares(columns, columns[:, [row]], ops) & others
    return Pairs(pairs.cover - as_x - int(as_y.sum()), pairs.count - as_x - int((as_y & wanted).sum()))


def _on_grid(columns: Codes, wanted: Bools, ops: list[Op], shape: list[int]) -> tuple[int, int]:
    """Cumulative sums turn the count of ys in each cell into the count of ys that an x there meets."""
    cells = np.ravel_multi_index(tuple(columns), shape)
    grid = np.bincount(cells[wanted], minlength=math.prod(shape)).astype(np.int32).reshape(shape)
    for axis, op in enumerate(ops):
        if op != "=":
            view = grid if op == ">=" else np.flip(grid, axis)
            np.cumsum(view, axis=axis, out=view)
    partners = grid.ravel()[cells].astype(np.int64)
    return int(partners.sum()), int(partners[wanted].sum())


def _sampled(columns: Codes, wanted: Bools, ops: list[Op]) -> Pairs:
    random, ys = np.random.default_rng(0), np.flatnonzero(wanted)
    if not len(ys):
        return Pairs(0, 0)
    x, y = random.integers(len(wanted), size=_SAMPLED_PAIRS), random.choice(ys, _SAMPLED_PAIRS)
    x, y = x[x != y], y[x != y]
    for column, op in zip(columns, ops, strict=True):  # Each feature leaves fewer pairs to look up.
        met = _compares(column[None, x], column[None, y], [op])
        x, y = x[met], y[met]
    scale = len(wanted) * len(ys) / _SAMPLED_PAIRS
    return Pairs(round(len(x) * scale), round(wanted[x].sum() * scale), exact=False)


def _compares(xs: Codes, ys: Codes, ops: list[Op]) -> Bools:
    met = np.ones(np.broadcast_shapes(xs.shape[1:], ys.shape[1:]), dtype=bool)
    for x, y, op in zip(xs, ys, ops, strict=True):
        met &= x >= y if op == ">=" else x <= y if op == "<=" else x == y
    return met
