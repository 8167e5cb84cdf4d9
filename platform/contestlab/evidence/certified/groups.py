"""Read from the tallies how many rows lie in each group that one case belongs to.

A group's *head* is its one or two conditions on the earliest of its axes. Its *tail* is those on later axes.
"""

from collections.abc import Iterator, Sequence
from itertools import accumulate, product
from typing import NamedTuple

import numpy as np

from contestlab.evidence.certified.grid import Axis, Option
from contestlab.evidence.certified.tallies import ALL_ROWS, Tally, number_edges
from contestlab.tables import Condition
from contestlab.tables.feature import Ints

_TAILS_AT_ONCE = 1000
"""For a larger matrix product, NumPy would start threads, which slow down those that are counting."""


class Groups(NamedTuple):
    """Each of some heads, combined with each of some tails."""

    heads: Sequence[tuple[Condition, ...]]
    tails: Sequence[Ints]
    """An array for each condition of a tail, which gives its place in `listed` for every tail."""
    listed: Sequence[Condition]
    rows: Tally
    """Shape (outcomes, groups): the number of rows. The groups run through all tails for each head."""
    covers: Tally
    """Each group's rows of both outcomes together."""

    @property
    def added(self) -> int:
        """How many conditions each of the groups has."""
        return len(self.heads[0]) + len(self.tails)

    def conditions(self, group: int) -> tuple[Condition, ...]:
        """Return the conditions of the group at this place."""
        tails_per_head = self.rows.shape[1] // len(self.heads)
        head, tail = divmod(group, tails_per_head)
        return (*self.heads[head], *(self.listed[places[tail]] for places in self.tails))


class GroupReader:
    """Lists the groups of up to three conditions, given the options that a case has on each axis."""

    def __init__(self, axes: Sequence[Axis], options: Sequence[Sequence[Option]], left_out: Tally) -> None:
        """`left_out` has the rows of each outcome that lie in every group, and that must not be counted."""
        self._left_out = left_out
        self._options = options
        self._listed = [option.condition for on_axis in options for option in on_axis]
        self._options_up_to = list(accumulate(map(len, options)))
        spans = []
        for edges, on_axis in zip(number_edges(axes), options, strict=True):
            spans += [(edges[option.start], edges[option.stop]) for option in on_axis]
        self._starts, self._stops = np.array(spans, dtype=np.intp).reshape(-1, 2).T
        self._lefts, self._rights = np.triu_indices(len(spans), k=1)

    def starting_on(self, place: int, tally: Tally) -> Iterator[Groups]:
        """Yield all groups whose head is on the axis at this place, from that axis's tally."""
        options = self._options[place]
        if not options:
            return
        later = np.arange(self._options_up_to[place], len(self._listed))
        first_pair = self._lefts.searchsorted(self._options_up_to[place])
        # In some pairs one condition implies the other. They never win, as each is also a shorter group.
        later_pairs = [self._lefts[first_pair:], self._rights[first_pair:]]
        without_tail = tally[:, None, ALL_ROWS, ALL_ROWS]
        with_one = tally[:, self._stops[later], ALL_ROWS] - tally[:, self._starts[later], ALL_ROWS]

        singles = [(option,) for option in options]
        yield self._groups(singles, [], without_tail)
        yield self._groups(singles, [later], with_one)
        yield self._groups(singles, later_pairs, self._with_two(tally, *later_pairs))
        at_least = [option for option in options if option.condition.op == ">="]
        at_most = [option for option in options if option.condition.op == "<="]
        ranges = list(product(at_least, at_most))
        if ranges:
            yield self._groups(ranges, [], without_tail)
            yield self._groups(ranges, [later], with_one)

    def _with_two(self, tally: Tally, lefts: Ints, rights: Ints) -> Tally:
        """Count the rows that meet both options of each pair, in the shape (outcomes, pairs, bands)."""
        _, edges, _, bands = tally.shape
        by_two_edges = tally.reshape(2, edges**2, bands)
        left_start = self._starts.take(lefts) * edges
        left_stop = self._stops.take(lefts) * edges
        right_start = self._starts.take(rights)
        right_stop = self._stops.take(rights)
        rows: Tally = by_two_edges.take(left_stop + right_stop, axis=1)
        rows -= by_two_edges.take(left_start + right_stop, axis=1)
        rows -= by_two_edges.take(left_stop + right_start, axis=1)
        rows += by_two_edges.take(left_start + right_start, axis=1)
        return rows

    def _groups(self, heads: Sequence[tuple[Option, ...]], tails: Sequence[Ints], by_band: Tally) -> Groups:
        """Add up the bands that each head keeps. `by_band` has the shape (outcomes, tails, bands)."""
        _, tail_count, bands = by_band.shape
        keeps_band = np.zeros((len(heads), bands), dtype=by_band.dtype)
        for kept, head in zip(keeps_band, heads, strict=True):
            kept[head[0].start : head[-1].stop] = 1  # A range runs from its "at least" to its "at most".
        rows = np.empty((2, len(heads), tail_count), dtype=by_band.dtype)
        for first in range(0, tail_count, _TAILS_AT_ONCE):
            piece = slice(first, first + _TAILS_AT_ONCE)
            np.matmul(keeps_band, by_band[:, piece].transpose(0, 2, 1), out=rows[..., piece])
        conditions = [tuple(option.condition for option in head) for head in heads]
        by_group = rows.reshape(2, -1)
        by_group -= self._left_out[:, None]
        return Groups(conditions, tails, self._listed, by_group, covers=by_group[0] + by_group[1])
