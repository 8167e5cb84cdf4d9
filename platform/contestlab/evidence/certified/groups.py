"""Read the rows of every group that one case belongs to from the tallies."""

from collections.abc import Iterator, Sequence
from itertools import accumulate, product
from typing import NamedTuple

import numpy as np

from contestlab.evidence.certified.grid import Axis, Option
from contestlab.evidence.certified.tallies import ALL_ROWS, Tally, number_edges
from contestlab.tables import Condition
from contestlab.tables.feature import Ints

_CHOICES_AT_ONCE = 1000
"""For a larger matrix product, NumPy would start threads, which slow down those that are counting."""


class Groups(NamedTuple):
    """Each of some choices of conditions on one axis, combined with each of some choices on later axes."""

    own: Sequence[tuple[Condition, ...]]
    later: Sequence[Ints]
    """For each later condition that the groups have, its place in `listed` in every choice."""
    listed: Sequence[Condition]
    rows: Tally
    """Shape (outcomes, groups). The groups with the first own choice come first."""

    @property
    def added(self) -> int:
        """How many conditions each of the groups has."""
        return len(self.own[0]) + len(self.later)

    def conditions(self, group: int) -> tuple[Condition, ...]:
        """Return the conditions of the group at this place."""
        own, later = divmod(group, self.rows.shape[1] // len(self.own))
        return (*self.own[own], *(self.listed[places[later]] for places in self.later))


class GroupReader:
    """Lists the groups of up to three conditions, given the options that a case has on each axis."""

    def __init__(self, axes: Sequence[Axis], options: Sequence[Sequence[Option]]) -> None:
        self._options = options
        self._listed = [option.condition for on_axis in options for option in on_axis]
        self._options_up_to = list(accumulate(map(len, options)))
        edges = zip(number_edges(axes), options, strict=True)
        spans = [(edge[option.start], edge[option.stop]) for edge, on_axis in edges for option in on_axis]
        self._starts, self._stops = np.array(spans, dtype=np.intp).reshape(-1, 2).T
        self._firsts, self._seconds = np.triu_indices(len(spans), k=1)

    def starting_on(self, place: int, tally: Tally) -> Iterator[Groups]:
        """Yield all groups whose first condition is on the axis at this place, from that axis's tally."""
        options = self._options[place]
        if not options:
            return
        later = np.arange(self._options_up_to[place], len(self._listed))
        first_pair = self._firsts.searchsorted(self._options_up_to[place])
        # In some pairs one condition implies the other. They never win, as each is also a shorter group.
        pairs = [self._firsts[first_pair:], self._seconds[first_pair:]]
        with_none = tally[:, None, ALL_ROWS, ALL_ROWS]
        with_one = tally[:, self._stops[later], ALL_ROWS] - tally[:, self._starts[later], ALL_ROWS]

        singles = [(option,) for option in options]
        yield self._groups(singles, [], with_none)
        yield self._groups(singles, [later], with_one)
        yield self._groups(singles, pairs, self._with_two(tally, *pairs))
        at_least = [option for option in options if option.condition.op == ">="]
        at_most = [option for option in options if option.condition.op == "<="]
        ranges = list(product(at_least, at_most))
        if ranges:
            yield self._groups(ranges, [], with_none)
            yield self._groups(ranges, [later], with_one)

    def _with_two(self, tally: Tally, firsts: Ints, seconds: Ints) -> Tally:
        """Shape (outcomes, pairs, own bands): the rows that meet both options of each pair."""
        _, edges, _, own_bands = tally.shape
        by_two_edges = tally.reshape(2, edges**2, own_bands)
        first_start = self._starts.take(firsts) * edges
        first_stop = self._stops.take(firsts) * edges
        second_start = self._starts.take(seconds)
        second_stop = self._stops.take(seconds)
        rows: Tally = by_two_edges.take(first_stop + second_stop, axis=1)
        rows -= by_two_edges.take(first_start + second_stop, axis=1)
        rows -= by_two_edges.take(first_stop + second_start, axis=1)
        rows += by_two_edges.take(first_start + second_start, axis=1)
        return rows

    def _groups(self, own: Sequence[tuple[Option, ...]], later: Sequence[Ints], by_band: Tally) -> Groups:
        """Add up the own bands that each own choice keeps. A range runs from its first option to its last."""
        keeps_band = np.zeros((len(own), by_band.shape[2]), dtype=by_band.dtype)
        for kept, choice in zip(keeps_band, own, strict=True):
            kept[choice[0].start : choice[-1].stop] = 1
        rows = np.empty((2, len(own), by_band.shape[1]), dtype=by_band.dtype)
        for first in range(0, by_band.shape[1], _CHOICES_AT_ONCE):
            piece = slice(first, first + _CHOICES_AT_ONCE)
            np.matmul(keeps_band, by_band[:, piece].transpose(0, 2, 1), out=rows[..., piece])
        conditions = [tuple(option.condition for option in choice) for choice in own]
        return Groups(conditions, later, self._listed, rows.reshape(2, -1))
