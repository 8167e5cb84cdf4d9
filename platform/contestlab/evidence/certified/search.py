"""Find each outcome's group with the highest floor, among all that add up to three conditions to a claim.

Every group is counted, from the tallies, and entered in a contest for each outcome.
"""

from collections import deque
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from contestlab.errors import UserError
from contestlab.evidence.certified.budget import Budget, floor
from contestlab.evidence.certified.contest import Contest
from contestlab.evidence.certified.grid import Axis, Grid
from contestlab.evidence.certified.groups import GroupReader
from contestlab.evidence.certified.tallies import Tally, TallyCounter, tally_cells
from contestlab.evidence.counting import count_type, threaded_if_large
from contestlab.evidence.verdict import Evidence
from contestlab.tables import Condition, Dataset
from contestlab.tables.feature import Bools, Floats

Axes = tuple[Axis, ...]

_MOST_CELLS_KEPT = 25_000_000
"""Tallies with more numbers than this are counted anew for each case, and each is dropped once it is read."""
_TALLIES_KEPT = 2
_MOST_FEATURES = 150
_MOST_BANDS = 1000
"""This allows 100 continuous features, or 62 categories of 16 values."""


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
        self._has_outcome = [~dataset.favourable, dataset.favourable]
        self._kept = deque[tuple[Axes, list[Tally]]](maxlen=_TALLIES_KEPT)
        """The latest tallies of all rows. A category of many values gives each value axes of its own."""

    def search(self, point: Floats, claim: Sequence[Condition], own_row: int | None) -> Searched:
        """Search within a claim that the case at `point` meets. The case's own row is never counted."""
        axes = tuple(self._grid.axes(point))
        _check_width(axes)
        options = [axis.options(number) for axis, number in zip(axes, point, strict=True)]
        budget = Budget(self._dataset.features, [option.condition for some in options for option in some])
        length = budget.length(claim)
        # The own row meets every condition, so it is taken from every group alike.
        own = np.zeros(2, dtype=count_type(len(self._dataset)))
        if own_row is not None:
            own[int(self._dataset.favourable[own_row])] = 1
        met = self._dataset.meeting(claim)
        claimed = _whole_claim(met, self._has_outcome, own, budget.risk(length))
        if not _may_be_refined(claimed, budget.risk(length.plus(1))):
            return Searched(claimed, claimed)
        contests = [Contest(outcome, side) for outcome, side in enumerate(claimed)]
        reader = GroupReader(axes, options, left_out=own)

        def read(place: int, tally: Tally) -> None:
            for groups in reader.starting_on(place, tally):
                risk = budget.risk(length.plus(groups.added))
                for contest in contests:
                    contest.enter(groups, place, risk)

        self._read_tallies(axes, met, read)
        return Searched(claimed, Sides(*(contest.winner for contest in contests)))

    def _read_tallies(self, axes: Axes, met: Bools, read: Callable[[int, Tally], None]) -> None:
        """Give `read` each axis's place, and its tally of the rows in `met`. Threads may call it at once."""
        kept_by_axes = dict(self._kept.copy())  # Another thread may add to them meanwhile.
        everyone = kept_by_axes.get(axes, [])
        if met.all() and tally_cells(axes) <= _MOST_CELLS_KEPT:
            for place, tally in enumerate(everyone or self._count_and_keep(axes)):
                read(place, tally)
            return
        # If most rows of an outcome are met, it is quicker to count the others and subtract them.
        to_count = []
        subtracted = []
        for outcome, has_outcome in enumerate(self._has_outcome):
            inside = has_outcome & met
            outside = has_outcome & ~met
            if everyone and np.count_nonzero(outside) < np.count_nonzero(inside):
                to_count.append(outside)
                subtracted.append(outcome)
            else:
                to_count.append(inside)
        counter = TallyCounter(axes, to_count)

        def count_and_read(place: int) -> None:
            tally = counter.count(place)
            for outcome in subtracted:
                np.subtract(everyone[place][outcome], tally[outcome], out=tally[outcome])
            read(place, tally)

        threaded_if_large(count_and_read, range(len(axes)), counter.size)

    def _count_and_keep(self, axes: Axes) -> list[Tally]:
        counter = TallyCounter(axes, self._has_outcome)
        everyone = threaded_if_large(counter.count, range(len(axes)), counter.size)
        self._kept.append((axes, everyone))
        return everyone


def _check_width(axes: Sequence[Axis]) -> None:
    """Refuse a table whose search would take many minutes, and gigabytes of memory."""
    if len(axes) > _MOST_FEATURES or sum(axis.size for axis in axes) > _MOST_BANDS:
        raise UserError(
            f"The certified search tries features in threes, and these {len(axes):,} are too many. "
            'Choose at most 60 of them, or use the method "paper", which can overstate.'
        )


def _whole_claim(met: Bools, has_outcome: Sequence[Bools], own: Tally, risk: float) -> Sides:
    """Return the rows that meet the claim, apart from the case's own, as evidence for either outcome."""
    by_outcome = np.array([np.count_nonzero(met & marks) for marks in has_outcome])
    counts = (by_outcome - own.astype(int)).tolist()
    cover = sum(counts)
    return Sides(*(Evidence((), cover, count, floor(count, cover, risk)) for count in counts))


def _may_be_refined(claimed: Sides, risk: float) -> bool:
    """Say whether an added condition could raise a floor. At best it keeps just the rows of one outcome."""
    return any(floor(side.count, side.count, risk) > side.floor for side in claimed)
