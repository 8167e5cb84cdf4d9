"""Count how often each key occurs. On a large table, most of a search's time is spent here."""

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

ROWS_FOR_THREADS = 50_000
"""With fewer rows to count, threads would mostly wait for each other."""


class KeyCounter:
    """Counts one list of keys after another, in memory that it reuses. Write `keys`, and then call `count`.

    The keys are the column numbers of a sparse matrix of ones. Making it dense adds up the entries that share
    a place, in half the time that `np.bincount` takes.
    """

    def __init__(self, parts: list[int]) -> None:
        """The keys lie in consecutive parts of these lengths, which are counted apart."""
        self._edges = np.cumsum([0, *parts], dtype=np.int32)
        self._ones = np.ones(sum(parts), dtype=count_type(sum(parts)))
        self.keys = np.zeros(sum(parts), dtype=np.int32)
        self._matrix: csr_array | None = None

    def count(self, size: int) -> NDArray[np.floating]:
        """Return the counts in the shape (parts, size). Keys must lie from 0 to `size - 1`, unchecked."""
        shape = (len(self._edges) - 1, size)
        if self._matrix is None or self._matrix.shape != shape:
            self._matrix = csr_array((self._ones, self.keys, self._edges), shape=shape)
            self.keys = self._matrix.indices  # They are the same memory, unless SciPy chose to copy them.
        counts: NDArray[np.floating] = self._matrix.toarray()
        return counts


def count_type(rows: int) -> type[np.floating]:
    """Return the smallest type of float that holds every count of these rows exactly."""
    return np.float32 if rows < 2**24 else np.float64
