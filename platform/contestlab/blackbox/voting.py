"""A KNN's decisions, several times faster than scikit-learn gives them, and identical.

Of k neighbours, a majority is favourable exactly when the (k // 2 + 1)-th nearest favourable row is nearer
than the unfavourable row that would block it. That takes two small searches and no vote. Where the two
tie, the decision rests on how scikit-learn breaks ties, so it is asked.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from scipy.spatial import KDTree

from contestlab.tables.feature import Bools, Floats


def quick_vote(knn: Any, rows: Floats, favourable: Bools) -> Callable[[Floats], Bools] | None:
    """None unless `knn`, fitted to these rows, is a plain Euclidean vote on a tree."""
    if (knn.weights, knn.effective_metric_, knn.algorithm) != ("uniform", "euclidean", "kd_tree"):
        return None
    majority = knn.n_neighbors // 2 + 1
    searches = (
        (KDTree(rows[favourable]), majority),
        (KDTree(rows[~favourable]), knn.n_neighbors + 1 - majority),
    )

    def decide(points: Floats) -> Bools:
        good, bad = (np.asarray(tree.query(points, k=[k])[0])[:, 0] for tree, k in searches)
        decisions: Bools = good < bad
        if (tied := np.abs(good - bad) < 1e-9).any():
            decisions[tied] = knn.predict_proba(points[tied])[:, 1] > 0.5
        return decisions

    return decide
