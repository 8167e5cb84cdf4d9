"""Find each outcome's group with the highest floor, among all that add up to three conditions to a claim.

Every group is counted, from the tallies. A floor is costly, so it is computed only for the groups that a
cheap and safe test can't rule out. The result is therefore the true maximum.
"""

import math
import sys
from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from scipy.special import ndtri, rel_entr

from contestlab.errors import UserError
from contestlab.evidence.certified.budget import Budget, floor, floors
from contestlab.evidence.certified.grid import Axis, Grid
from contestlab.evidence.certified.groups import GroupReader, Groups
from contestlab.evidence.certified.tallies import Tally, count_tallies, tally_cells
from contestlab.evidence.counting import count_type
from contestlab.evidence.verdict import Evidence
from contestlab.tables import Condition, Dataset
from contestlab.tables.feature import Bools, Floats, Ints

_MOST_CELLS_KEPT = 25_000_000
"""Tallies with more numbers than this are counted anew for each case, one at a time."""
_TALLIES_KEPT = 2
_MOST_FEATURES = 150
_MOST_BANDS = 1000
"""This allows 100 continuous features, or 62 categories of 16 values."""
_FEW_GROUPS = 12
_ROUGHNESS = 1e-5
"""More than the rounding error of a few steps in 32-bit floats."""


class Sides(NamedTuple):
    """The best group for each outcome, by whether it is favourable. Their conditions are the added ones."""

    unfavourable: Evidence
    favourable: Evidence


class Searched(NamedTuple):
    """What a search found within a claim."""

    claim: Sides
    """The claim's own group, as evidence for either outcome."""
    best: Sides


class CertifiedSearch:
    """Searches one table. Its tallies are counted on first use, and then serve every case."""

    def __init__(self, dataset: Dataset) -> None:
        self._dataset = dataset
        self._grid = Grid(dataset)
        self._kept_tallies = lru_cache(_TALLIES_KEPT)(self._count_all_rows)

    def search(self, point: Floats, claim: Sequence[Condition], own_row: int | None) -> Searched:
        """Search within a claim that the case at `point` meets. The case's own row is never counted."""
        axes = self._grid.axes(point)
        _check_width(axes)
        options = [axis.options(number) for axis, number in zip(axes, point, strict=True)]
        budget = Budget(self._dataset.features, [option.condition for some in options for option in some])
        length = budget.length(claim)
        # The own row meets every condition, so it is taken from every group alike.
        own = np.zeros(2, dtype=count_type(len(self._dataset)))
        if own_row is not None:
            own[int(self._dataset.favourable[own_row])] = 1
        met = self._dataset.meeting(claim)
        claimed = _whole_claim(met, self._dataset.favourable, own, budget.risk(length))
        if not _may_be_refined(claimed, budget.risk(length.plus(1))):
            return Searched(claimed, claimed)
        best = list(claimed)
        reader = GroupReader(axes, options)
        for place, tally in zip(reversed(range(len(axes))), self._tallies(axes, met), strict=True):
            for groups in reader.starting_on(place, tally):
                _improve(best, groups, own, budget.risk(length.plus(groups.added)))
        return Searched(claimed, Sides(*best))

    def _tallies(self, axes: Sequence[Axis], met: Bools) -> Iterable[Tally]:
        """Return the tallies of the rows that meet the claim, by the way that visits the fewest rows."""
        favourable = self._dataset.favourable
        can_keep = tally_cells(axes) <= _MOST_CELLS_KEPT
        if can_keep and met.all():
            return self._kept_tallies(tuple(axes))
        if not can_keep or 2 * np.count_nonzero(met) <= len(met):
            return count_tallies(axes, favourable, met)
        others = count_tallies(axes, favourable, ~met)
        return map(np.subtract, self._kept_tallies(tuple(axes)), others)

    def _count_all_rows(self, axes: tuple[Axis, ...]) -> list[Tally]:
        everyone = np.ones(len(self._dataset), dtype=bool)
        return list(count_tallies(axes, self._dataset.favourable, everyone))


def _check_width(axes: Sequence[Axis]) -> None:
    """Refuse a table whose search would take many minutes, and gigabytes of memory."""
    if len(axes) > _MOST_FEATURES or sum(axis.size for axis in axes) > _MOST_BANDS:
        raise UserError(
            f"The certified search tries features in threes, and these {len(axes):,} are too many. "
            'Choose at most 60 of them, or use the method "paper", which can overstate.'
        )


def _whole_claim(met: Bools, favourable: Bools, own: Tally, risk: float) -> Sides:
    """Return the rows that meet the claim, apart from the case's own, as evidence for either outcome."""
    by_outcome = np.array([np.count_nonzero(met & ~favourable), np.count_nonzero(met & favourable)])
    counts = (by_outcome - own.astype(int)).tolist()
    cover = sum(counts)
    return Sides(*(Evidence((), cover, count, floor(count, cover, risk)) for count in counts))


def _may_be_refined(claimed: Sides, risk: float) -> bool:
    """Say whether an added condition could raise a floor. At best it keeps just the rows of one outcome."""
    return any(floor(side.count, side.count, risk) > side.floor for side in claimed)


def _improve(best: list[Evidence], groups: Groups, own: Tally, risk: float) -> None:
    """Replace each outcome's best evidence if one of these groups has a higher floor, without the own row."""
    rows = groups.rows - own[:, None]
    covers = rows[0] + rows[1]
    for outcome in (0, 1):
        bar = best[outcome].floor
        hopeful = _far_enough_above(bar, rows[outcome], covers, risk)
        if not len(hopeful):
            continue
        counts = rows[outcome].take(hopeful).astype(np.float64)
        found = _highest_above(bar, counts, covers.take(hopeful).astype(np.float64), risk)
        if found is not None:
            place, height = found
            group = int(hopeful[place])
            best[outcome] = Evidence(groups.conditions(group), int(covers[group]), int(counts[place]), height)


def _highest_above(bar: float, counts: Floats, covers: Floats, risk: float) -> tuple[int, float] | None:
    """Return the first group with the highest floor, and that floor, if it is above `bar`."""
    hopeful = _may_pass(bar, counts, covers, risk)
    if len(hopeful) > _FEW_GROUPS:  # The floor of a likely winner rules out most of the others.
        raised = _a_high_floor(counts[hopeful], covers[hopeful], risk)
        if raised > bar:
            hopeful = hopeful[_may_pass(raised * (1 - 1e-9), counts[hopeful], covers[hopeful], risk)]
    if not len(hopeful):
        return None
    heights = floors(counts[hopeful], covers[hopeful], risk)
    top = int(heights.argmax())
    if heights[top] <= bar:
        return None
    return int(hopeful[top]), float(heights[top])


def _a_high_floor(counts: Floats, covers: Floats, risk: float) -> float:
    """Return the floor of the group with the highest Wilson bound, which is close to a floor and cheap."""
    z = -ndtri(risk)
    spread = z * np.sqrt(counts * (1 - counts / covers) + z**2 / 4)
    likely = int(np.argmax((counts + z**2 / 2 - spread) / (covers + z**2)))
    return floor(int(counts[likely]), int(covers[likely]), risk)


def _may_pass(bar: float, counts: Floats, covers: Floats, risk: float) -> Ints:
    """Return the groups whose floor may be above `bar`. No other group's is.

    Such a floor needs 2 * cover * KL(ratio, bar) > z², where z is the normal quantile of the risk (Zubkov
    and Serov, Theory of Probability and Its Applications, 2013).
    """
    hopeful = _far_enough_above(bar, counts, covers, risk)
    if len(hopeful) <= _FEW_GROUPS:
        return hopeful
    counts = counts[hopeful]
    covers = covers[hopeful]
    divergence = rel_entr(counts, bar * covers) + rel_entr(covers - counts, (1 - bar) * covers)
    return hopeful[2 * divergence > ndtri(risk) ** 2]


def _far_enough_above(bar: float, counts: Tally, covers: Tally, risk: float) -> Ints:
    """A cheaper and more lenient form of `_may_pass`.

    KL is at most Pearson's distance, (ratio - bar)² / (bar * (1 - bar)). Putting that in its place and
    solving for the count gives count > cover * bar + z * sqrt(cover * bar * (1 - bar) / 2).
    """
    z = -float(ndtri(max(risk, sys.float_info.min)))
    spread = z * math.sqrt(bar * (1 - bar) / 2)
    lenience = 1 - _ROUGHNESS
    needed = np.sqrt(covers)
    needed *= spread * lenience
    needed += covers * (bar * lenience)
    return np.flatnonzero(counts > needed)
