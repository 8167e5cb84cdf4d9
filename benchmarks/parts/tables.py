"""Reading, launch and claims on a constructed table of a million rows, against a tenth of it."""

import asyncio
from pathlib import Path
from statistics import median

import numpy as np
import pandas as pd

from benchmarks.participant import Participant, Timings
from benchmarks.report import ResultTable, duration, say, size, times
from benchmarks.studies import Study
from contestlab.store.lifecycle import load_bank
from contestlab.store.opening import open_database

_QUICK_POOL = 10
_REGIONS = np.array(["north", "south", "east", "west"])


def run(scratch: Path, quick: bool) -> list[ResultTable]:
    """Measure the same work on a constructed table and on one with ten times its rows."""
    sizes = (500, 5000) if quick else (100_000, 1_000_000)
    (small, few), (large, many) = (_measure(scratch / str(rows), rows, quick) for rows in sizes)
    rows = []
    for name in small:
        show = size if "memory" in name else duration
        rows.append([name, show(small[name]), show(large[name]), times(large[name] / small[name])])
    rows.append(["Counterfactuals labelled inexact", few, many])
    return [ResultTable(["", *(f"{count:,} rows" for count in sizes), "Growth"], rows)]


def construct(rows: int) -> pd.DataFrame:
    """Five continuous features, ten whole numbers and five categories. No two rows are alike."""
    chance = np.random.default_rng(0)
    measures = chance.normal(size=(5, rows))
    counts = chance.poisson(4, (10, rows))
    groups = chance.integers(4, size=(5, rows))
    score = measures[0] - 0.7 * measures[1] + 0.3 * (counts[0] - counts[1]) + (groups[0] == 0) - 0.25
    return pd.DataFrame(
        {
            f"measure_{name}": (100 + 15 * column).round(4)
            for name, column in zip("abcde", measures, strict=True)
        }
        | {f"count_{name}": column for name, column in zip("abcdefghij", counts, strict=True)}
        | {f"group_{name}": _REGIONS[column] for name, column in zip("abcde", groups, strict=True)}
        | {"outcome": (score > chance.logistic(size=rows)).astype(int)}
    )


def _measure(folder: Path, rows: int, quick: bool) -> tuple[dict[str, float], str]:
    say(f"  {rows:,} rows")
    table = construct(rows)
    file = folder.with_suffix(".csv")
    study = Study(folder)
    table.to_csv(file, index=False)
    features = ",".join(table.columns[:-1])
    costs = {
        "`init`, which reads the table": study.command(
            "init", "--data", file, "--target", "outcome", "--favourable", "1", "--features", features
        )
    }
    if quick:
        study.configure("cases", pool=_QUICK_POOL)
    costs["`launch`"] = study.command("launch")
    figures = {name: cost.seconds for name, cost in costs.items()}
    figures["`launch`: CPU time"] = costs["`launch`"].cpu_seconds
    timings = Timings(list)
    with study.serving() as server:
        asyncio.run(Participant(server.port, 0, timings, claims=2).take_part())
        memory = server.worker_memory()
    for kind in ("absolute claim", "relative claim"):
        figures[f"{kind.capitalize()}: median"] = median(timings[kind])
        figures[f"{kind.capitalize()}: worst"] = max(timings[kind])
    figures |= {f"{name.partition(',')[0]}: peak memory": cost.memory for name, cost in costs.items()}
    return figures | {"The server's memory after the claims": memory}, _inexact(folder)


def _inexact(folder: Path) -> str:
    with open_database(folder) as database:
        prepared = [each for both in load_bank(database).prepared["counterfactual"].values() for each in both]
    found = [each for each in prepared if each]
    missing = f"; none found for {len(prepared) - len(found)} more" * (len(found) < len(prepared))
    return f"{sum(not each['exact'] for each in found)} of {len(found)}{missing}"
