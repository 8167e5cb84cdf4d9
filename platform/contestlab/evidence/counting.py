"""Count how often each key occurs. On a large table, most of a search's time is spent here."""

from collections.abc import Callable, Iterable

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from contestlab.cores import Piece, Result, in_threads

ROWS_FOR_THREADS = 50_000
"""With fewer rows to count, threads would mostly wait for each other."""

_NARROW = np.uint16
"""More of these counters fit the processor's cache than of wider ones, so they are tried first."""


class KeyCounter:
    """Counts one list of keys after another, in memory that it reuses. Write `keys`, and then call `count`.

    The keys are the column numbers of a sparse matrix of ones. Making it dense adds up the entries that share
    a place, in half the time that `np.bincount` takes.
    """

    def __init__(self, parts: list[int]) -> None:
        """The keys lie in consecutive parts of these lengths, which are counted apart."""
        self._edges = np.cumsum([0, *parts], dtype=np.int32)
        self._ones: NDArray[np.number] = np.ones(sum(parts), dtype=_NARROW)
        self._may_overflow = max(parts, default=0) > np.iinfo(_NARROW).max
        self.keys = np.zeros(sum(parts), dtype=np.int32)
        self._matrix: csr_array | None = None

    def count(self, size: int) -> NDArray[np.floating]:
        """Return the counts in the shape (parts, size). Keys must lie from 0 to `size - 1`, unchecked."""
        counts = self._add_ones(size)
        # A counter that overflows starts again at 0, so the counts no longer add up.
        if self._may_overflow and _total(counts) < len(self.keys):
            self._widen_counters()
            return self._add_ones(size)
        return counts

    def _add_ones(self, size: int) -> NDArray[np.floating]:
        shape = (len(self._edges) - 1, size)
        if self._matrix is None or self._matrix.shape != shape:
            self._matrix = csr_array((self._ones, self.keys, self._edges), shape=shape)
            self.keys = self._matrix.indices  # They are the same memory, unless SciPy chose to copy them.
        counts: NDArray[np.number] = self._matrix.toarray()
        return counts.astype(count_type(len(self.keys)), copy=False)

    def _widen_counters(self) -> None:
        self._ones = self._ones.astype(count_type(len(self.keys)))
        self._may_overflow = False
        self._matrix = None


def threaded_if_large(work: Callable[[Piece], Result], pieces: Iterable[Piece], rows: int) -> list[Result]:
    """Return the `work` of each piece, in order. Threads share it, if it goes through enough rows."""
    if rows < ROWS_FOR_THREADS:
        return [work(piece) for piece in pieces]
    return in_threads(work, pieces)


def count_type(rows: int) -> type[np.floating]:
    """Return the smallest type of float that holds every count of these rows exactly."""
    return np.float32 if rows < 2**24 else np.float64


def _total(counts: NDArray[np.floating]) -> int:
    """This is quicker than `counts.sum()`. It is exact, since `count_type` holds even the total exactly."""
    return int(np.einsum("ij->", counts))
