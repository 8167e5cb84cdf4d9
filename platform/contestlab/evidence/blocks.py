"""Rows counted by block, so that a search of a large table needn't visit every value at every step.

A *block* is a run of neighbouring bins of one feature. A common value, a state and each value of a feature
with few values is a block of its own. The other blocks are *mixed*: they hold several values. The rows are
tallied by block, and a mixed block is counted value by value only when `shortlist.py` asks for it.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property, reduce

import numpy as np
from numpy.typing import NDArray

from contestlab.cores import in_threads, workers
from contestlab.evidence.counting import ROWS_FOR_THREADS, KeyCounter, count_type
from contestlab.evidence.profiles import Bins, Span, bins_of, bins_of_rows
from contestlab.evidence.verdict import Evidence
from contestlab.tables import Dataset
from contestlab.tables.dataset import Codes
from contestlab.tables.feature import Bools, Ints

Tally = NDArray[np.int32]
"""Shape (2, blocks): the rows in each block with the unfavourable and the favourable outcome."""

_CUTS = 2500
"""A feature with more values than this is cut at this many places. Fewer blocks are quicker to score, but
more of them must then be counted value by value."""
_ROWS_AT_ONCE = 16_384
"""Rows are tallied in pieces that fit the processor's cache."""
_FEW_ROWS = 8_000
"""For fewer rows than this, setting up a `KeyCounter` takes longer than it saves."""
_SHARE_TO_LIST = 0.15
"""Below this share of the table, rows are looked up by their places instead of reading whole columns."""


class BlockIndex:
    """A table's blocks, with the way from a row to its blocks and back. It serves every case."""

    def __init__(self, dataset: Dataset) -> None:
        self.favourable = dataset.favourable
        self.bins = bins_of(dataset.features)
        self.columns = bins_of_rows(dataset)
        """For each feature, the bin of each row, counted from the feature's first bin."""
        cells = []
        self._rows_by_block: dict[int, Codes] = {}
        first_bins = []
        for place, column in enumerate(self.columns):
            start, stop = self.bins.edges[place : place + 2]
            rows_by_bin = np.bincount(column, minlength=stop - start)
            is_first = _starts_a_block(rows_by_bin, self.bins.is_state[start:stop])
            cell_type = np.min_scalar_type(2 * np.count_nonzero(is_first))
            block_of_row = (is_first.cumsum() - 1).astype(cell_type).take(column)
            cells.append(2 * block_of_row + self.favourable)
            if not is_first.all():
                self._rows_by_block[place] = block_of_row.argsort(kind="stable").astype(np.int32)
            first_bins.append(start + np.flatnonzero(is_first))
        self.first_bin: Ints = np.concatenate([*first_bins, self.bins.edges[-1:]])
        """Where each block's bins start, and where the last one's end."""
        self.is_mixed: Bools = np.diff(self.first_bin) > 1
        self.blocks = self.bins.joined(self.first_bin)
        """The blocks as bins, each with its lowest number."""
        self._cells = np.stack(cells, axis=1)
        """Shape (rows, features), so that a row's cells lie together in memory."""
        cells_by_feature = 2 * np.diff(self.blocks.edges)
        self._is_cell = np.arange(cells_by_feature.max()) < cells_by_feature[:, None]
        self.everyone = BlockRows(
            self, np.ones(len(dataset), dtype=bool), self.tally(np.arange(len(dataset)))
        )
        self._rows_before = np.concatenate([[0], self.everyone.tally.sum(axis=0).cumsum()])

    def tally(self, rows: Ints) -> Tally:
        """Count those of these rows that lie in each block, by outcome."""
        if len(rows) < _FEW_ROWS:
            return self._tally_few(rows)
        if len(rows) < ROWS_FOR_THREADS:
            return self._tally_alone(rows)
        shares = np.array_split(rows, workers())
        return reduce(np.add, in_threads(self._tally_alone, shares))

    def _tally_few(self, rows: Ints) -> Tally:
        first_cells = 2 * self.blocks.edges
        cells = self._cells.take(rows, axis=0) + first_cells[:-1]
        counts = np.bincount(cells.ravel(), minlength=first_cells[-1])
        return counts.reshape(-1, 2).T.astype(np.int32, order="C")

    def _tally_alone(self, rows: Ints) -> Tally:
        features = len(self.columns)
        counts = np.zeros(self._is_cell.shape, dtype=count_type(len(rows)))
        counter = KeyCounter([])
        for first in range(0, len(rows), _ROWS_AT_ONCE):
            cells = self._cells.take(rows[first : first + _ROWS_AT_ONCE], axis=0)
            if len(counter.keys) != cells.size:
                counter = KeyCounter([len(cells)] * features)
            counter.keys.reshape(features, -1)[:] = cells.T
            counts += counter.count(counts.shape[1])
        return counts[self._is_cell].reshape(-1, 2).T.astype(np.int32, order="C")

    def unmark_outside(self, span: Span, marks: Bools, rows: Ints | slice) -> None:
        """Clear the marks of those of these rows that don't fall in the span."""
        start, stop = span
        # An empty span may start past the last bin. No row falls in it, so any feature will do.
        feature = int(self.bins.edges.searchsorted(start, "right")) - 1 if start < stop else 0
        first, end = self.bins.edges[feature : feature + 2].tolist()
        column = self.columns[feature][rows]
        if start > first:
            marks &= column >= start - first
        if stop < end:
            marks &= column < stop - first

    def rows_in(self, mixed_blocks: Ints, among: Bools) -> tuple[Ints, Ints]:
        """Return the rows in these mixed blocks that are marked in `among`, and the bin that each lies in.

        A row comes once for each of the blocks that hold it.
        """
        found_rows = [np.empty(0, dtype=np.intp)]
        found_bins = [np.empty(0, dtype=np.intp)]
        feature_of_block = self.blocks.feature[mixed_blocks]
        for place in sorted(set(feature_of_block.tolist())):
            blocks = mixed_blocks[feature_of_block == place]
            of_earlier_features = place * len(among)  # Each feature's blocks hold every row once.
            starts = (self._rows_before[blocks] - of_earlier_features).tolist()
            stops = (self._rows_before[blocks + 1] - of_earlier_features).tolist()
            runs = [self._rows_by_block[place][start:stop] for start, stop in zip(starts, stops, strict=True)]
            rows = np.concatenate(runs, dtype=np.intp)
            rows = rows.compress(among.take(rows))
            found_rows.append(rows)
            found_bins.append(self.columns[place].take(rows) + self.bins.edges[place])
        return np.concatenate(found_rows), np.concatenate(found_bins)


def _starts_a_block(rows_by_bin: Ints, is_state: Bools) -> Bools:
    """Mark the bins of one feature at which a block starts.

    Blocks are smallest at the feature's two ends, where a few rows can change a condition's score most.
    """
    if len(rows_by_bin) <= _CUTS:
        return np.ones(len(rows_by_bin), dtype=bool)
    rows_up_to = rows_by_bin.cumsum()
    shares = (1 - np.cos(np.linspace(0, np.pi, _CUTS))) / 2
    cut_in = rows_up_to.searchsorted(shares * rows_up_to[-1])
    is_first = is_state.copy()
    is_first[0] = True
    is_first[cut_in] = True
    # A bin that is cut twice is a common value, so its block ends with it.
    after_common = cut_in[1:][np.diff(cut_in) == 0] + 1
    is_first[after_common[after_common < len(is_first)]] = True
    return is_first


@dataclass(frozen=True, eq=False)
class BlockRows:
    """Some rows of a table, tallied by block."""

    index: BlockIndex
    marked: Bools
    tally: Tally
    listed: Ints | None = None
    """The places of the marked rows, if they are few."""

    @property
    def bins(self) -> Bins:
        """The bins of the whole table, to which spans refer."""
        return self.index.bins

    def within(self, spans: Iterable[Span], leave_out: int | None = None) -> "BlockRows":
        """Return the rows that fall in every one of these spans, apart from the row at `leave_out`."""
        if self.listed is not None and leave_out is None:
            return self._listed_within(self.listed, spans)
        kept = self.marked.copy()
        if leave_out is not None:
            kept[leave_out] = False
        for span in spans:
            self.index.unmark_outside(span, kept, slice(None))
        if 2 * np.count_nonzero(kept) <= self.totals(True).cover:
            rows = np.flatnonzero(kept)
            listed = rows if len(rows) < _SHARE_TO_LIST * len(kept) else None
            return BlockRows(self.index, kept, self.index.tally(rows), listed)
        dropped = np.flatnonzero(self.marked ^ kept)  # These are fewer, and so quicker to count.
        return BlockRows(self.index, kept, self.tally - self.index.tally(dropped))

    def _listed_within(self, listed: Ints, spans: Iterable[Span]) -> "BlockRows":
        """Do what `within` does, without visiting the table's other rows."""
        stays = np.ones(len(listed), dtype=bool)
        for span in spans:
            self.index.unmark_outside(span, stays, listed)
        rows = listed.compress(stays)
        dropped = listed.compress(~stays)
        marked = self.marked.copy()
        marked[dropped] = False
        tally = self.index.tally(rows) if len(rows) < len(dropped) else self.tally - self.index.tally(dropped)
        return BlockRows(self.index, marked, tally, rows)

    def totals(self, favourable: bool) -> Evidence:
        """Return the number of rows, and of those with the outcome, as evidence without conditions."""
        bad, good = self.tally[:, : self.index.blocks.edges[1]].sum(axis=1).tolist()
        return Evidence((), cover=int(bad + good), count=int(good if favourable else bad))

    @cached_property
    def before(self) -> Ints:
        """Shape (2, blocks + 1): for each outcome, the rows in all the blocks before each block."""
        sums = np.zeros((2, self.tally.shape[1] + 1), dtype=np.intp)
        sums[:, 1:] = self.tally
        return sums.cumsum(axis=1, out=sums)
