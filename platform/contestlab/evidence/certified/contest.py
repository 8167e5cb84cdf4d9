"""Keep the group with the highest floor for one outcome, out of all the groups that are entered.

A floor is costly, so it is computed only for the groups that a cheap and safe test can't rule out. The result
is therefore the true maximum.
"""

import math
import sys
from threading import Lock
from typing import NamedTuple

import numpy as np
from scipy.special import ndtri, rel_entr

from contestlab.evidence.certified.budget import floor, floors
from contestlab.evidence.certified.groups import Groups
from contestlab.evidence.certified.tallies import Tally
from contestlab.evidence.verdict import Evidence
from contestlab.tables.feature import Floats, Ints

_FEW_GROUPS = 12
_ROUGHNESS = 1e-5
"""More than the rounding error of a few steps in 32-bit floats."""


class _Leader(NamedTuple):
    """The best group so far, with the place of the axis on which it starts."""

    evidence: Evidence
    place: int

    def bar(self, place: int) -> float:
        """Return the floor that a group must exceed to take the lead, if it starts at this place."""
        wins_a_tie = place > self.place
        return math.nextafter(self.evidence.floor, 0) if wins_a_tie else self.evidence.floor


class Contest:
    """The contest for one outcome. Threads may enter the groups of different axes, in any order.

    The order never changes the winner. Among equal floors the claim's own group wins, then the group that
    starts on the latest axis, and then the first of that axis. Any fixed rule would do, but changing it
    would change what a running study shows for the same claim.
    """

    def __init__(self, outcome: int, claim: Evidence) -> None:
        self._outcome = outcome
        self._leader = _Leader(claim, place=sys.maxsize)
        self._lock = Lock()

    @property
    def winner(self) -> Evidence:
        """The best group so far."""
        return self._leader.evidence

    def enter(self, groups: Groups, place: int, risk: float) -> None:
        """Try groups that start on the axis at this place, and that each take this risk."""
        bar = self._leader.bar(place)  # If another thread raises it meanwhile, this one only rules out fewer.
        hopeful = _far_enough_above(bar, groups.rows[self._outcome], groups.covers, risk)
        if not len(hopeful):
            return
        counts = groups.rows[self._outcome].take(hopeful).astype(np.float64)
        covers = groups.covers.take(hopeful).astype(np.float64)
        found = _highest_above(bar, counts, covers, risk)
        if found is None:
            return
        top, height = found
        evidence = Evidence(groups.conditions(int(hopeful[top])), int(covers[top]), int(counts[top]), height)
        with self._lock:
            if height > self._leader.bar(place):
                self._leader = _Leader(evidence, place)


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
