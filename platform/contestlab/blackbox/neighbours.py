"""The training rows most like a case."""

import numpy as np

from contestlab.blackbox.scaling import scaling_of
from contestlab.tables import Dataset
from contestlab.tables.feature import Bools, Floats


def nearest(
    dataset: Dataset, point: Floats, k: int, *, leave_out: int | None = None, among: Bools | None = None
) -> list[int]:
    """The places of the `k` nearest rows, nearest first. Ties go to the earlier row."""
    scaling, distances = scaling_of(dataset), np.zeros(len(dataset))
    for place, codes in enumerate(dataset.codes):
        distances += scaling.squared_distances(place, point[place]).take(codes)
    distances = distances.round(9)  # Equal distances must tie, whatever their rounding errors.
    if among is not None:
        distances[~among] = np.inf
    if leave_out is not None:
        distances[leave_out] = np.inf
    k = min(k, int(np.isfinite(distances).sum()))
    if k < 1:
        return []
    close = np.flatnonzero(distances <= np.partition(distances, k - 1)[k - 1])
    return [int(row) for row in close[np.argsort(distances[close], kind="stable")][:k]]
