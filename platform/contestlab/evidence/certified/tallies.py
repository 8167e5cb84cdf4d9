"""Count rows by their bands on every three features, so that no group needs a pass over the rows.

The *tally* of an axis has four indices: the outcome, two *edges* of later axes, and the axis's own band. An
edge stands for the rows in some first bands of its axis, so the rows in consecutive bands are the difference
of two edges. Edge 0 has no rows and edge 1 has all, and these two serve every axis. The other edges follow,
from the last axis backwards, so that an edge has the same number in every tally.

Of two edges on different axes, that of the earlier axis comes first. Entries in the other order mean nothing.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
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

    @property
    def cells(self) -> int:
        return len(self.membership)

    @property
    def edges(self) -> int:
        return int(self.membership.shape[1])


def number_edges(axes: Sequence[Axis]) -> list[list[int]]:
    """For each axis, return the edges that stand for its first 0, 1, 2... bands."""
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
        own = _Pack(axis.band_of_row.take(rows).astype(np.int32), is_before_edge.astype(kind))
        yield [own, *later]
        if later[-1].cells * own.cells <= largest_pack:
            later[-1] = _joined(later[-1], own)
        else:
            later.append(own)


def _joined(first: _Pack, second: _Pack) -> _Pack:
    in_first = np.repeat(first.membership, second.cells, axis=0)
    in_second = np.tile(second.membership, (first.cells, 1))
    return _Pack(first.cell_of_row * second.cells + second.cell_of_row, np.hstack([in_first, in_second]))


def _count_edges(own: _Pack, packs: Sequence[_Pack], counter: KeyCounter) -> Tally:
    """Count the rows of each outcome and own band that belong to every two later edges."""
    borders = np.cumsum([0, *(pack.edges for pack in packs)]).tolist()
    spans = [slice(start, stop) for start, stop in pairwise(borders)]
    tally = np.zeros((2, borders[-1], borders[-1], own.cells), dtype=own.membership.dtype)
    counts = tally.transpose(0, 3, 1, 2)  # The same memory, with the indices in the order of the passes.
    by_cell: dict[int, Tally] = {}  # For each pack alone, its rows by outcome, own band and cell.
    for first, second, both in _count_pairs_of_packs(own, packs, counter):
        by_cell_and_edge = both @ packs[second].membership
        counts[..., spans[first], spans[second]] = packs[first].membership.T @ by_cell_and_edge
        if not by_cell:
            by_cell[0] = both.sum(axis=2)
        if second == 0:  # This pack starts with the shared edges.
            by_cell[first] = by_cell_and_edge[..., ALL_ROWS]
    for place, pack in enumerate(packs):
        in_edge = pack.membership.T * by_cell[place][..., None, :]
        counts[..., spans[place], spans[place]] = in_edge @ pack.membership
    tally[:, ALL_ROWS] = tally[:, :, ALL_ROWS]  # This edge belongs to every axis, so it may come first too.
    return tally


def _count_pairs_of_packs(
    own: _Pack, packs: Sequence[_Pack], counter: KeyCounter
) -> Iterator[tuple[int, int, Tally]]:
    """Yield the places of a pack and of one before it, and the rows by outcome, own band and cell of each.

    A lone pack is paired with itself.
    """
    # A key has three digits: the own band and the two cells. The first two serve several passes.
    base = max(pack.cells for pack in packs)
    own_digit = own.cell_of_row * base
    two_digits = np.empty_like(own_digit)
    firsts = range(1, len(packs)) if len(packs) > 1 else [0]
    for first in firsts:
        np.add(own_digit, packs[first].cell_of_row, out=two_digits)
        two_digits *= base
        for second in range(max(first, 1)):
            np.add(two_digits, packs[second].cell_of_row, out=counter.keys)
            both = counter.count(own.cells * base**2).reshape(2, own.cells, base, base)
            yield first, second, both[..., : packs[first].cells, : packs[second].cells]
