"""Count rows by their bands on every three features, so that no group needs a pass over the rows.

An *edge* of an axis stands for all its rows below some band. With age cut at 25, 35 and 45, one edge is
"under 25" and another is "under 45". The rows aged 25 to 44 are the difference of those two.

The *tally* of an axis has four indices: the outcome, two edges of later axes, and the axis's own band. Edge 0
has no rows and edge 1 has all, and these two serve every axis. The others are numbered from the last axis
backwards, so that an edge has the same number in every tally. For edges of two different axes, the left index
takes the one with the higher number. Entries in the other order mean nothing.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from contestlab.cores import as_they_are_needed
from contestlab.evidence.certified.grid import Axis
from contestlab.evidence.counting import ROWS_FOR_THREADS, KeyCounter, count_type
from contestlab.tables.feature import Bools, Ints

Tally = NDArray[np.floating]
"""Its floats hold whole numbers exactly, and let matrix products do the adding."""

NO_ROWS = 0
ALL_ROWS = 1
_SHARED_EDGES = 2
_PACK_OF_SHARED_EDGES = 0

_SMALLEST_PACK = 20
_LARGEST_PACK = 128
"""With larger packs, the counts of one pass would no longer fit the processor's cache."""
_ROWS_PER_CELL = 3
"""Packs are as large as leaves about this many rows for each cell of two packs."""


@dataclass(frozen=True)
class _Pack:
    """Neighbouring axes that are counted as one, which saves passes over the rows.

    A *cell* is one combination of their bands.
    """

    cell_of_row: NDArray[np.int32]
    membership: NDArray[np.floating]
    """Shape (cells, the pack's edges): 1 where the cell's rows belong to the edge."""
    previous: "_Pack | None" = None
    """The pack before this one in a tally."""

    @cached_property
    def step(self) -> NDArray[np.int32]:
        """What to add to each row's cell in the previous pack, to get its cell in this one."""
        return self.cell_of_row if self.previous is None else self.cell_of_row - self.previous.cell_of_row

    @property
    def cells(self) -> int:
        return len(self.membership)

    @property
    def edges(self) -> int:
        return int(self.membership.shape[1])


def number_edges(axes: Sequence[Axis]) -> list[list[int]]:
    """For each axis, return the edges that hold its lowest 0, 1, 2... bands."""
    numbered = []
    first_free = _SHARED_EDGES
    for axis in reversed(axes):
        inner = range(first_free, first_free + axis.size - 1)
        numbered.append([NO_ROWS, *inner, ALL_ROWS])
        first_free += len(inner)
    return numbered[::-1]


def tally_cells(axes: Sequence[Axis]) -> int:
    """Return how many numbers the tallies of these axes hold together."""
    cells = 0
    edges = _SHARED_EDGES
    for axis in reversed(axes):
        cells += 2 * edges**2 * axis.size
        edges += axis.size - 1
    return cells


def count_tallies(axes: Sequence[Axis], favourable: Bools, met: Bools) -> Iterator[Tally]:
    """Yield the tally of the rows marked in `met` for each axis, from the last axis to the first."""
    unfavourable_rows = np.flatnonzero(met & ~favourable)
    rows = np.concatenate([unfavourable_rows, np.flatnonzero(met & favourable)])
    rows_by_outcome = [len(unfavourable_rows), len(rows) - len(unfavourable_rows)]

    def tally(packs: Sequence[_Pack]) -> Tally:
        own, *later = packs
        return _count_edges(own, later, KeyCounter(rows_by_outcome))

    packs_by_axis = _packs_by_axis(axes, rows)
    if len(rows) < ROWS_FOR_THREADS:
        return map(tally, packs_by_axis)
    return as_they_are_needed(tally, packs_by_axis)


def _packs_by_axis(axes: Sequence[Axis], rows: Ints) -> Iterator[list[_Pack]]:
    """Yield a pack of each axis alone, then those of all later axes in the order of their edges."""
    largest_pack = np.clip(math.sqrt(len(rows) / _ROWS_PER_CELL), _SMALLEST_PACK, _LARGEST_PACK)
    kind = count_type(len(rows))
    shared = _Pack(np.zeros(len(rows), dtype=np.int32), np.array([[0, 1]], dtype=kind))
    later = [shared]
    for axis in reversed(axes):
        bands = np.arange(axis.size)
        is_before_edge = bands[:, None] < bands[1:]
        own = _Pack(axis.band_of_row.take(rows).astype(np.int32), is_before_edge.astype(kind), later[-1])
        yield [own, *later]
        if later[-1].cells * own.cells <= largest_pack:
            later[-1] = _joined(later[-1], own)
        else:
            later.append(own)


def _joined(first: _Pack, second: _Pack) -> _Pack:
    in_first = np.repeat(first.membership, second.cells, axis=0)
    in_second = np.tile(second.membership, (first.cells, 1))
    cell_of_row = first.cell_of_row * second.cells + second.cell_of_row
    return _Pack(cell_of_row, np.hstack([in_first, in_second]), first.previous)


def _count_edges(own: _Pack, packs: Sequence[_Pack], counter: KeyCounter) -> Tally:
    """Count the rows of each outcome and own band that belong to every two later edges."""
    borders = np.cumsum([0, *(pack.edges for pack in packs)]).tolist()
    spans = [slice(start, stop) for start, stop in pairwise(borders)]
    tally = np.zeros((2, borders[-1], borders[-1], own.cells), dtype=own.membership.dtype)
    counts = tally.transpose(0, 3, 1, 2)  # The same memory, with the indices in the order of the passes.

    # Edges of two different packs need a pass over the rows. Summing out one pack leaves the other alone.
    alone: dict[int, Tally] = {}
    for left, right, both in _count_pairs_of_packs(own, packs, counter):
        by_cell_and_edge = both @ packs[right].membership
        counts[..., spans[left], spans[right]] = packs[left].membership.T @ by_cell_and_edge
        if right == _PACK_OF_SHARED_EDGES:
            alone[left] = by_cell_and_edge[..., ALL_ROWS]
        if right not in alone:
            alone[right] = both.sum(axis=2)

    # Edges of one pack need only that pack's own counts.
    for place, pack in enumerate(packs):
        by_edge_and_cell = pack.membership.T * alone[place][..., None, :]
        counts[..., spans[place], spans[place]] = by_edge_and_cell @ pack.membership

    # The edge of all rows belongs to every axis, so it may stand on the left too.
    tally[:, ALL_ROWS] = tally[:, :, ALL_ROWS]
    return tally


def _count_pairs_of_packs(
    own: _Pack, packs: Sequence[_Pack], counter: KeyCounter
) -> Iterator[tuple[int, int, Tally]]:
    """Yield the places of two packs, the higher on the left, and the rows by outcome, own band and cells."""
    pairs = [(left, right) for left in range(len(packs)) for right in range(left)]
    if not pairs:  # A lone pack is paired with itself.
        pairs = [(0, 0)]
    # A key has three digits: the own band and the two cells. Changing the last is quicker than a new key.
    base = max(pack.cells for pack in packs)
    own_digit = own.cell_of_row * base
    for left, right in pairs:  # The right packs come in order from the first, so their steps add up.
        is_new_left = right == 0
        if is_new_left:
            np.add(own_digit, packs[left].cell_of_row, out=counter.keys)
            counter.keys *= base
        counter.keys += packs[right].step
        both = counter.count(own.cells * base**2).reshape(2, own.cells, base, base)
        yield left, right, both[..., : packs[left].cells, : packs[right].cells]
