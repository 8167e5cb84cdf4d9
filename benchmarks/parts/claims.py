"""The median and the worst time of absolute and relative claims on a million rows, by both methods."""

import json
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path
from statistics import median
from typing import Any

import numpy as np

from benchmarks import earlier
from benchmarks.evidence_tables import continuous, mixed
from benchmarks.processes import Command, execute
from benchmarks.report import ResultTable, duration, say, size, times
from contestlab.evidence import Engine
from contestlab.tables import Condition, Dataset

Claim = dict[str, Any]
Figures = dict[str, float]
Run = dict[str, Any]

_MEMORY = "Peak memory"
_RUNS = 3


def run(scratch: Path, quick: bool) -> list[ResultTable]:
    """Put the same seeded claims to each method, and to the earlier version if there is one."""
    rows = 20_000 if quick else 1_000_000
    cases = 1 if quick else 6
    tables = {
        "Mixed": mixed(rows),
        "Continuous": continuous(np.random.default_rng(0), rows=rows, features=20).dataset,
    }
    lines = []
    for name, dataset in tables.items():
        say(f"  {name}")
        claims = list(_claims(dataset, cases))
        (scratch / "table.npz").write_bytes(dataset.to_bytes())
        (scratch / "claims.json").write_text(json.dumps(claims))
        lines += [[name, *line] for line in _compared(scratch, claims)]
    header = ["Table", "", "Certified", "The paper's search"]
    if revision := earlier.revision():
        header += [f"The paper's search in {revision}", "Ratio"]
    note = f"{rows:,} rows and 20 features, with {len(claims) // 2} claims of each kind on each table."
    return [ResultTable(header, lines, note)]


def _compared(scratch: Path, claims: list[Claim]) -> Iterator[list[str]]:
    columns: list[tuple[Command, str]] = [([sys.executable], "certified"), ([sys.executable], "paper")]
    if earlier.revision():
        columns.append((earlier.python(scratch), "paper"))
    # The columns take turns, so that a slow spell of the machine doesn't fall on one of them alone.
    rounds = [[_run_once(python, method, scratch) for python, method in columns] for _ in range(_RUNS)]
    _check_results(rounds)
    certified, paper, *before = [_figures(runs, claims) for runs in zip(*rounds, strict=True)]
    for name in paper:
        show = size if name == _MEMORY else duration
        line = [name, show(certified[name]), show(paper[name])]
        for figures in before:
            line += [show(figures[name]), times(figures[name] / paper[name])]
        yield line


def _check_results(rounds: list[list[Run]]) -> None:
    first, *others = [[run["results"] for run in runs] for runs in rounds]
    if any(results != first for results in others):
        raise RuntimeError("The same claims gave different results in another run.")
    _, paper, *before = first
    if any(results != paper for results in before):
        raise RuntimeError(f"The paper's search doesn't give the results of {earlier.revision()}.")


def _figures(runs: Sequence[Run], claims: list[Claim]) -> Figures:
    """Return one column's figures by their names."""
    seconds = np.array([answers["seconds"] for answers in runs])
    kinds = np.array([claim["kind"] for claim in claims])
    figures = {}
    for kind in ("Absolute", "Relative"):
        usual = np.median(seconds[:, kinds == kind], axis=0)
        figures[f"{kind} claim: median"] = median(usual)
        figures[f"{kind} claim: worst"] = max(usual)
    figures["Slowest single timing"] = seconds.max()
    figures["Preparing, once"] = median(answers["preparing"] for answers in runs)
    figures[_MEMORY] = max(answers["memory"] for answers in runs)
    return figures


def _run_once(python: Command, method: str, scratch: Path) -> Run:
    """Put the claims to a new process, which remembers nothing of an earlier run."""
    answered = scratch / "answers.json"
    arguments: Command = [scratch / "table.npz", method, scratch / "claims.json", answered]
    cost = execute([*python, "-m", "benchmarks.claim_timer", *arguments])
    answers: Run = json.loads(answered.read_text())
    return answers | {"memory": cost.memory}


def _claims(dataset: Dataset, cases: int) -> Iterator[Claim]:
    """Yield four relative and four absolute claims for each of some random cases and wishes."""
    random = np.random.default_rng(0)
    engine = Engine(dataset)
    for row in random.choice(len(dataset), cases, replace=False).tolist():
        wanted = bool(random.integers(2))
        has_outcome = np.flatnonzero(dataset.favourable == wanted)
        comparator = int(random.choice(has_outcome[has_outcome != row]))
        usable = _widest_first(dataset, engine.comparable(row, wanted, comparator))
        nearest_half = min(usable, key=lambda condition: abs(dataset.meeting([condition]).mean() - 0.5))
        for ticked in (usable[:1], usable[:3], [nearest_half], usable):
            names = [condition.feature for condition in ticked]
            yield {"kind": "Relative", "arguments": [row, wanted, comparator, names]}
        own = engine.comparable(row, wanted, comparator=row)  # These lie at the case's own values.
        for count in (0, 1, 2, 3):
            conditions = [own[place] for place in random.choice(len(own), count, replace=False)]
            yield {"kind": "Absolute", "arguments": [row, wanted, conditions]}


def _widest_first(dataset: Dataset, conditions: list[Condition]) -> list[Condition]:
    return sorted(conditions, key=lambda condition: -np.count_nonzero(dataset.meeting([condition])))
