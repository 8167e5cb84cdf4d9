"""Array types, and the coding of labels as numbers that every model uses."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import sparse
from scipy.sparse.csgraph import connected_components

Floats = NDArray[np.float64]
Codes = NDArray[np.intp]
Interval = tuple[float, float]


def codes(frame: pd.DataFrame, *columns: str) -> Codes:
    """Number the distinct combinations of those columns that the frame has, from 0, in sorted order."""
    present = [column for column in columns if column in frame]
    if not present:
        return np.zeros(len(frame), dtype=np.intp)
    return np.asarray(frame.groupby(present, dropna=False, observed=True).ngroup(), dtype=np.intp)


def totals(groups: Codes, values: Floats, size: int = 0) -> Floats:
    return np.asarray(np.bincount(groups, weights=values, minlength=size), dtype=np.float64)


def cross(rows: Codes, columns: Codes, shape: tuple[int, int], values: Floats | None = None) -> Floats:
    """A table of counts, or of the sums of `values`."""
    cells = np.bincount(rows * shape[1] + columns, weights=values, minlength=shape[0] * shape[1])
    return cells.reshape(shape).astype(np.float64)


def membership(groups: Codes) -> "sparse.csr_array[np.float64]":
    """Groups by rows, with a 1 where the row is in the group. Multiplying by it sums within groups."""
    return sparse.csr_array((np.ones(len(groups)), (groups, np.arange(len(groups)))))


def sum_within(members: "sparse.csr_array[np.float64]", values: Floats) -> Floats:
    return np.asarray(members @ values)


def connected_parts(first: Codes, second: Codes) -> Codes:
    """For each level of `first`, its part of the design. Levels that share a row are in one part."""
    levels = int(first.max()) + 1
    size = levels + int(second.max()) + 1
    graph = sparse.csr_array((np.ones(len(first)), (first, levels + second)), shape=(size, size))
    return np.asarray(connected_components(graph, directed=False)[1][:levels], dtype=np.intp)
