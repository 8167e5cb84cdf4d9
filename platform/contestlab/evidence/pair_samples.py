"""Estimate how many pairs of rows compare as claimed, from a seeded sample, where counting would be too slow.

`pairs.py` says what a pair (x, y) is. Both ways of estimating here use the same sample, and so agree exactly.
They need at least one row with the wanted outcome.
"""

from collections.abc import Iterable, Sequence
from functools import cache, cached_property, lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from contestlab.tables.conditions import Op
from contestlab.tables.dataset import Codes
from contestlab.tables.feature import Bools, Ints

COMPARE: dict[Op, np.ufunc] = {">=": np.greater_equal, "<=": np.less_equal, "=": np.equal}

_SAMPLED_PAIRS = 1_000_000
_PAIRS_AT_ONCE = 50_000

_Bits = NDArray[np.uint8]
"""One bit for each sampled pair."""


class Estimate(NamedTuple):
    """About how many pairs compare as claimed, and in how many of those x has the wanted outcome."""

    cover: int
    wanted: int


class PairSample:
    """A table's sample for one wanted outcome. It remembers which pairs compare on each feature."""

    def __init__(self, codes: Codes, wanted: Bools) -> None:
        self._codes = codes
        self._wanted = wanted
        self._comparing = cache(self._compare)

    def estimate(self, comparison: Iterable[tuple[int, Op]]) -> Estimate:
        """Estimate the pairs for a comparison, which says for each feature's place how x stands to y."""
        met = self._different_rows.copy()
        for place, op in comparison:
            met &= self._comparing(place, op)
        cover = int(np.bitwise_count(met).sum())
        count = int(np.bitwise_count(met & self._x_is_wanted).sum())
        return _scaled_up(cover, count, self._wanted)

    @cached_property
    def _pairs(self) -> tuple[Codes, Codes]:
        """The row of each x and of each y."""
        wanted_rows = np.flatnonzero(self._wanted).astype(np.int32)
        xs, places_of_ys = _sampled_pairs(len(self._wanted), len(wanted_rows))
        return xs, wanted_rows.take(places_of_ys)

    @cached_property
    def _different_rows(self) -> _Bits:
        xs, ys = self._pairs
        return np.packbits(xs != ys)

    @cached_property
    def _x_is_wanted(self) -> _Bits:
        xs, _ = self._pairs
        return np.packbits(self._wanted.take(xs))

    def _compare(self, place: int, op: Op) -> _Bits:
        xs, ys = self._pairs
        column = self._codes[place]
        return np.packbits(COMPARE[op](column.take(xs), column.take(ys)))


def estimate_once(columns: Sequence[Codes], wanted: Bools, ops: Sequence[Op]) -> Estimate:
    """Estimate the pairs among rows that serve only one comparison, so that remembering would not pay."""
    wanted_rows = np.flatnonzero(wanted)
    xs, places_of_ys = _sampled_pairs(len(wanted), len(wanted_rows))
    cover = 0
    count = 0
    for start in range(0, _SAMPLED_PAIRS, _PAIRS_AT_ONCE):
        piece = slice(start, start + _PAIRS_AT_ONCE)
        ys = wanted_rows.take(places_of_ys[piece])
        paired = _xs_that_compare(columns, ops, xs[piece].astype(np.intp), ys)
        cover += len(paired)
        count += int(np.count_nonzero(wanted.take(paired)))
    return _scaled_up(cover, count, wanted)


def _xs_that_compare(columns: Sequence[Codes], ops: Sequence[Op], xs: Ints, ys: Ints) -> Ints:
    """Return the x of each pair of two different rows in which x compares to y as claimed."""
    for column, op in zip(columns, ops, strict=True):  # Each feature leaves fewer pairs to look up.
        met = np.flatnonzero(COMPARE[op](column.take(xs), column.take(ys)))
        xs = xs.take(met)
        ys = ys.take(met)
    return xs.compress(xs != ys)


@lru_cache(4)  # One sample for each outcome serves all comparisons that leave out the same rows.
def _sampled_pairs(rows: int, wanted_rows: int) -> tuple[Codes, Codes]:
    """Return a seeded sample of pairs: each x's place among all rows, and each y's among the wanted ones."""
    random = np.random.default_rng(0)
    xs = random.integers(rows, size=_SAMPLED_PAIRS)
    ys = random.integers(wanted_rows, size=_SAMPLED_PAIRS)
    return xs.astype(np.int32), ys.astype(np.int32)


def _scaled_up(cover: int, count: int, wanted: Bools) -> Estimate:
    scale = len(wanted) * int(np.count_nonzero(wanted)) / _SAMPLED_PAIRS
    return Estimate(round(cover * scale), round(count * scale))
