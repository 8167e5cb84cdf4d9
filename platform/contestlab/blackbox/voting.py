"""A KNN's answers, several times faster than scikit-learn gives them, and identical.

Where the rows differ in few ways, trees are quickest. Of k neighbours, a majority is favourable exactly when
the (k // 2 + 1)-th nearest favourable row is nearer than the unfavourable row that would block it. That takes
two small searches and no vote. Moving a point changes each of the two distances by no more than the move.
So a point that leads by a wide margin settles the points around it too, and a large batch needs few searches.

Otherwise the rows are scanned. Either way, where two distances tie, the answer rests on how scikit-learn
breaks ties, so it is asked.
"""

import threading
from functools import cached_property
from typing import Any

import numpy as np
import sklearn.neighbors
from scipy.spatial import KDTree

from contestlab.blackbox.scanning import Scan
from contestlab.cores import one_library_thread
from contestlab.tables.feature import Bools, Floats, Ints

_TIE = 1e-9
_LARGE_BATCH = 300
_CELL_WIDTHS = (2.0, 1.0, 0.5)
"""In standard deviations. What a wide cell leaves open is tried in a narrow one."""
_LEAF_ROWS = 32
_FEW_VALUES = 100
"""A column with more values than this counts as continuous."""
_SAMPLED_ROWS = 1_000
_ROWS_PER_TREE_SEARCH = 500
"""A search in a tree costs as much as scanning about this many rows, doubled by each continuous column."""
_ASKING = threading.Lock()
"""scikit-learn rewrites the process's warning filters while it finds neighbours, so threads take turns."""


class Vote:
    """The answers of `knn`, which was fitted to `rows`, on scaled points."""

    def __init__(self, knn: Any, rows: Floats, favourable: Bools) -> None:
        self._knn = knn
        self._rows = rows
        self._favourable = favourable
        self._continuous = _continuous_columns(rows)
        self._scan = None
        self._trees = None
        if knn.weights != "uniform" or knn.effective_metric_ != "euclidean":
            return  # The shortcuts hold only for a plain vote.
        if self._continuous > 0:  # Without such a column, a scan would mostly end in ties.
            self._scan = Scan(rows, favourable, knn.n_neighbors)
        if knn.algorithm == "kd_tree":
            self._trees = (KDTree(rows[favourable], _LEAF_ROWS), KDTree(rows[~favourable], _LEAF_ROWS))

    def probability(self, points: Floats) -> Floats:
        """Return the share of each point's neighbours that are favourable."""
        shares = self._scanned(points)
        return self._ask(points) if shares is None else shares

    def decide(self, points: Floats) -> Bools:
        """Say for each point whether most of its neighbours are favourable."""
        shares = self._scanned(points)
        if shares is not None:
            return shares > 0.5
        if self._trees is not None:
            return self._by_trees(points)
        return self._ask(points) > 0.5

    def _scanned(self, points: Floats) -> Floats | None:
        """Each point's favourable share, or None where a scan would not pay."""
        if self._scan is None or len(points) == 0 or not np.isfinite(points).all():
            return None
        rows = self._scan.rows_in_reach(points)
        if self._trees is not None and len(rows) > _ROWS_PER_TREE_SEARCH * 2**self._continuous:
            return None
        votes = self._scan.votes(points, rows)
        shares: Floats = votes.favourable / self._knn.n_neighbors
        if votes.is_tied.any():
            shares[votes.is_tied] = self._ask(points[votes.is_tied])
        return shares

    def _ask(self, points: Floats) -> Floats:
        """Each point's favourable share, with ties broken as scikit-learn breaks them."""
        if self._trees is not None and len(points) > 0:
            neighbours = self._knns_own_tree.query(points, self._knn.n_neighbors, return_distance=False)
            return np.asarray(self._favourable[neighbours].mean(axis=1))
        with _ASKING, one_library_thread():
            return np.asarray(self._knn.predict_proba(points)[:, 1])

    @cached_property
    def _knns_own_tree(self) -> Any:
        """The same tree as the KNN has. Asking it directly spares a set-up that outweighs a small query."""
        return sklearn.neighbors.KDTree(self._rows, leaf_size=self._knn.leaf_size, metric="euclidean")

    def _by_trees(self, points: Floats) -> Bools:
        decisions = np.zeros(len(points), dtype=bool)
        unsettled = np.arange(len(points))
        for width in _CELL_WIDTHS:
            if len(unsettled) < _LARGE_BATCH:
                break
            open_points = points.take(unsettled, axis=0)
            centres, cells = _cells(open_points, width)
            if len(centres) > len(unsettled) / 2:  # Scattered points have too little to share.
                break
            leads = self._lead(centres)[cells]
            offsets = open_points - centres.take(cells, axis=0)
            distances = np.sqrt(np.einsum("ij,ij->i", offsets, offsets))
            settled = np.abs(leads) > 2 * (distances + _TIE)
            decisions[unsettled[settled]] = leads[settled] > 0
            unsettled = unsettled[~settled]
        decisions[unsettled] = self._each_by_trees(points[unsettled])
        return decisions

    def _each_by_trees(self, points: Floats) -> Bools:
        leads = self._lead(points)
        decisions: Bools = leads > 0
        tied = np.abs(leads) < _TIE
        if tied.any():
            decisions[tied] = self._ask(points[tied]) > 0.5
        return decisions

    def _lead(self, points: Floats) -> Floats:
        """How much nearer the favourable majority is than the row that would block it."""
        assert self._trees is not None
        favourable_rows, unfavourable_rows = self._trees
        majority = self._knn.n_neighbors // 2 + 1
        enough_to_block = self._knn.n_neighbors + 1 - majority
        to_majority = _distance_to_kth(favourable_rows, points, majority)
        return _distance_to_kth(unfavourable_rows, points, enough_to_block) - to_majority


def _continuous_columns(rows: Floats) -> int:
    sample = rows[:: 1 + len(rows) // _SAMPLED_ROWS]
    return sum(len(np.unique(column)) > _FEW_VALUES for column in sample.T)


def _cells(points: Floats, width: float) -> tuple[Floats, Ints]:
    """Group points by the cube that they lie in. Returns each group's centre, and each point's group.

    Two cubes could share a key. That only settles fewer points, since each is measured from its own centre.
    """
    keys = np.floor(points / width) @ np.pi ** np.arange(points.shape[1])
    _, cells, sizes = np.unique(keys, return_inverse=True, return_counts=True)
    sums = np.column_stack([np.bincount(cells, column) for column in points.T])
    return sums / sizes[:, np.newaxis], cells


def _distance_to_kth(tree: KDTree, points: Floats, k: int) -> Floats:
    distances, _ = tree.query(points, k=[k])
    return np.asarray(distances)[:, 0]
