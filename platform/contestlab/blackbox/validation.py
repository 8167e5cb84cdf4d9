"""Out-of-sample decisions, for a model's accuracy and for a second opinion on cases."""

from collections.abc import Callable

import numpy as np

from contestlab.blackbox.models import Model
from contestlab.tables import Dataset
from contestlab.tables.feature import Floats, Ints


def cross_fitted(dataset: Dataset, fit: Callable[[Ints], Model], rows: Ints, seed: int) -> Floats:
    """For each of `rows`, the probability of the favourable outcome from a model that never saw it."""
    order = np.random.default_rng(seed).permutation(len(dataset))
    fold = np.empty(len(dataset), dtype=np.intp)
    fold[order[np.argsort(dataset.favourable[order], kind="stable")]] = np.arange(len(dataset)) % 5
    probabilities = np.empty(len(rows))
    for held_out in np.unique(fold[rows]):
        model, asked = fit(np.flatnonzero(fold != held_out)), fold[rows] == held_out
        probabilities[asked] = (model.probability or model.predict)(dataset.points(rows[asked]))
    return probabilities
