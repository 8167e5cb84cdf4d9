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

from contestlab.evidence.certified.grid import Axis, Bands
from contestlab.evidence.counting import KeyCounter, count_type, threaded_if_large
from contestlab.tables.feature import Bools

Tally = NDArray[np.floating]
"""Its floats hold whole numbers exactly, and let matrix products do the adding."""

NO_ROWS = 0
ALL_ROWS = 1
_SHARED_EDGES = 2
_PACK_OF_SHARED_EDGES = 0

_SMALLEST_PACK = 20
_LARGEST_PACK = 128
"""With larger packs, the counts of one pass would no longer fit the processor's cache.
A row's cell is kept in one byte, so this can never be above 256."""
_ROWS_PER_CELL = 3
"""Packs are as large as leaves about this many rows for each cell of two packs."""


@dataclass(frozen=True)
class _Pack:
    """Neighbouring axes that are counted as one, which saves passes over the rows.

    A *cell* is one combination of their bands.
    """

    cell_of_row: Bands
    membership: NDArray[np.floating]
    """Shape (cells, the pack's edges): 1 where the cell's rows belong to the edge."""
    cell_in_previous: Bands
    """Each row's cell in the pack before this one in a tally."""

    @cached_property
    def step(self) -> NDArray[np.int32]:
        """What to add to each row's cell in the previous pack, to get its cell in this one."""
        return np.subtract(self.cell_of_row, self.cell_in_previous, dtype=np.int32)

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


class TallyCounter:
    """Counts the tallies of some rows. Several threads may ask for a tally at the same time."""

    def __init__(self, axes: Sequence[Axis], marks_by_outcome: Sequence[Bools]) -> None:
        """The marks say which of the table's rows to count: first the unfavourable, then the favourable."""
        rows_by_outcome = [np.flatnonzero(marks) for marks in marks_by_outcome]
        self._sizes = [len(rows) for rows in rows_by_outcome]
        self.size = sum(self._sizes)
        """How many rows each tally goes through."""
        rows = np.concatenate(rows_by_outcome)
        bands_by_axis = threaded_if_large(lambda axis: axis.band_of_row.take(rows), axes, self.size)
        rows_in_table = len(marks_by_outcome[0])
        kind = count_type(rows_in_table)  # A tally must also hold its difference from that of all rows.
        self._packs_by_axis = _packs_by_axis(axes, bands_by_axis, self.size, kind)

    def count(self, place: int) -> Tally:
        """Return the tally of the axis at this place. The earlier the axis, the longer that takes."""
        own, *later = self._packs_by_axis[place]
        return _count_edges(own, later, KeyCounter(self._sizes))


def _packs_by_axis(
    axes: Sequence[Axis], bands_by_axis: Sequence[Bands], rows: int, kind: type[np.floating]
) -> list[list[_Pack]]:
    """For each axis, return a pack of it alone, then those of all later axes in the order of their edges."""
    largest_pack = np.clip(math.sqrt(rows / _ROWS_PER_CELL), _SMALLEST_PACK, _LARGEST_PACK)
    only_cell = np.zeros(rows, dtype=np.uint8)
    shared = _Pack(only_cell, np.array([[0, 1]], dtype=kind), only_cell)
    later = [shared]
    packs_by_axis = []
    for axis, band_of_row in zip(reversed(axes), reversed(bands_by_axis), strict=True):
        bands = np.arange(axis.size)
        is_before_edge = bands[:, None] < bands[1:]
        own = _Pack(band_of_row, is_before_edge.astype(kind), later[-1].cell_of_row)
        packs_by_axis.append([own, *later])
        if later[-1].cells * own.cells <= largest_pack:
            later[-1] = _joined(later[-1], own)
        else:
            later.append(own)
    return packs_by_axis[::-1]


def _joined(first: _Pack, second: _Pack) -> _Pack:
    in_first = np.repeat(first.membership, second.cells, axis=0)
    in_second = np.tile(second.membership, (first.cells, 1))
    cell_of_row = first.cell_of_row * second.cells + second.cell_of_row
    return _Pack(cell_of_row, np.hstack([in_first, in_second]), first.cell_in_previous)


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
    # A key has three digits: the left cell, the own band and the right cell.
    # Changing the right cell is quicker than making a new key.
    base = max(pack.cells for pack in packs)
    band_and_first_cell = own.cell_of_row.astype(np.int32)
    band_and_first_cell *= base
    band_and_first_cell += packs[0].step  # The first pack's step is from cell 0, and so is its own cell.
    for left, right in pairs:  # The right packs come in order from the first, so their steps add up.
        if right == 0:
            counter.keys[:] = packs[left].cell_of_row
            counter.keys *= own.cells * base
            counter.keys += band_and_first_cell
        else:
            counter.keys += packs[right].step
        shape = (2, packs[left].cells, own.cells, base)
        both = counter.count(math.prod(shape[1:])).reshape(shape)
        yield left, right, both[..., : packs[right].cells].swapaxes(1, 2)
