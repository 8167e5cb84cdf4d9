"""pysubgroup's best subgroup for each outcome, among the threshold conditions that a case meets."""

import time
from typing import Any

import numpy as np
import pandas as pd
import pysubgroup as ps

from benchmarks.peers.jobs import carry_out


def work(job: dict[str, Any]) -> list[float]:
    """For each case, the mean seconds of its two searches."""
    table = pd.DataFrame({name: np.tile(column, job["copies"]) for name, column in job["columns"].items()})
    seconds = []
    for case in job["cases"]:
        space = [
            selector
            for (name, ordered), own in zip(job["ordered"].items(), case, strict=True)
            for selector in _selectors(name, ordered, job["columns"][name], own)
        ]
        start = time.perf_counter()
        for outcome in (True, False):
            wanted = ps.BinaryTarget("favourable", outcome)
            task = ps.SubgroupDiscoveryTask(table, wanted, space, ps.WRAccQF(), result_set_size=1, depth=3)
            if not ps.DFS(ps.BitSetRepresentation).execute(task).results:
                raise RuntimeError("pysubgroup found no subgroup.")
        seconds.append((time.perf_counter() - start) / 2)
    return seconds


def _selectors(name: str, ordered: bool, column: list[float], own: float) -> list[Any]:
    """Thresholds at the deciles only: with every value, as we search, it is far slower."""
    if not ordered:
        return [ps.EqualitySelector(name, own)]
    deciles = np.quantile(column, np.arange(1, 10) / 10, method="lower")
    cuts = np.unique(deciles) + 0.5  # The values are whole numbers.
    return [
        ps.IntervalSelector(name, cut, np.inf) if cut < own else ps.IntervalSelector(name, -np.inf, cut)
        for cut in cuts
    ]


if __name__ == "__main__":
    carry_out(work)
