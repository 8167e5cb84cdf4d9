"""The cheapest non-empty change that makes a model give a wanted decision.

Changes are tried in order of cost, so the first success is the least. That is exact for any model,
monotone or not, among the values that occur in the table.
"""

from collections.abc import Collection, Iterator
from dataclasses import dataclass

import numpy as np

from contestlab.blackbox.models import Model
from contestlab.blackbox.neighbours import nearest
from contestlab.blackbox.scaling import scaling_of
from contestlab.tables import Dataset
from contestlab.tables.feature import Floats, Value

_Options = list[tuple[Floats, Floats]]
"""For each feature, the numbers that it may take and their costs, cheapest first."""


@dataclass(frozen=True)
class Counterfactual:
    changes: dict[str, Value]
    cost: float
    """Standard deviations moved on ordered features, plus 1 for each category changed."""
    exact: bool
    """False when the model's budget ran out: the change works, but a cheaper one may exist."""


def counterfactual(
    dataset: Dataset, model: Model, point: Floats, favourable: bool, *, fixed: Collection[str] = ()
) -> Counterfactual | None:
    """None when no change was found. Features in `fixed` are left alone."""
    options = _options(dataset, point, fixed)
    asked = 0
    for points in _cheapest_first(options, model.budget):
        asked += len(points)
        if len(hits := np.flatnonzero(model.predict(points) == favourable)):
            return _describe(dataset, point, points[hits[0]], exact=True)
    if asked + 1 >= np.prod([float(len(numbers)) for numbers, _ in options]):
        return None
    found = _good_enough(dataset, model, point, favourable, options)
    return None if found is None else _describe(dataset, point, found, exact=False)


def _costs(dataset: Dataset, point: Floats, place: int, numbers: Floats) -> Floats:
    if not dataset.features[place].ordered:
        return np.where(numbers == point[place], 0.0, 1.0)
    costs: Floats = np.abs(numbers - point[place]) / scaling_of(dataset).deviations[place]
    return costs


def _total_costs(dataset: Dataset, point: Floats, points: Floats) -> Floats:
    costs: Floats = np.sum([_costs(dataset, point, i, numbers) for i, numbers in enumerate(points.T)], axis=0)
    return costs


def _options(dataset: Dataset, point: Floats, fixed: Collection[str]) -> _Options:
    options = []
    for place, feature in enumerate(dataset.features):
        others = feature.numbers[feature.numbers != point[place]] if feature.name not in fixed else []
        numbers = np.concatenate([[point[place]], others])
        costs = _costs(dataset, point, place, numbers)
        order = np.argsort(costs, kind="stable")
        options.append((numbers[order], costs[order]))
    return options


def _cheapest(options: _Options, count: int) -> Floats:
    """The `count` cheapest points. Any part of one of them is among the cheapest parts, so each
    feature joins a list of at most `count`, and its i-th value can only join the first count / i."""
    totals, steps = np.zeros(1), []
    for _, costs in options:
        joins = np.minimum(len(totals), count // np.arange(1, min(len(costs), count) + 1))
        value = np.repeat(np.arange(len(joins)), joins)
        part = np.arange(len(value)) - np.repeat(np.cumsum(joins) - joins, joins)
        totals = totals[part] + costs[value]
        keep = np.argsort(totals, kind="stable")[:count]
        totals = totals[keep]
        steps.append((part[keep], value[keep]))
    points, chosen = np.empty((len(totals), len(options))), np.arange(len(totals))
    for place in reversed(range(len(options))):
        part, value = steps[place]
        points[:, place], chosen = options[place][0][value[chosen]], part[chosen]
    return points


def _cheapest_first(options: _Options, budget: int) -> Iterator[Floats]:
    """Batches of points by rising cost, without the unchanged one. Batches start small, as most
    searches end early, and grow, as each call to a model has a fixed cost."""
    done, count = 1, 512
    while done <= budget:
        count = min(count, budget + 1)
        points = _cheapest(options, count)
        while done < len(points):
            batch = points[done : done + min(max(48, done // 2), 20_000)]
            done += len(batch)
            yield batch
        if len(points) < count:
            return
        count *= 6


def _good_enough(
    dataset: Dataset, model: Model, point: Floats, favourable: bool, options: _Options
) -> Floats | None:
    """Start from single changes and from similar rows, then undo as much as the decision allows."""
    free = np.array([len(numbers) > 1 for numbers, _ in options])
    rows = np.array(nearest(dataset, point, 100, among=dataset.favourable == favourable), dtype=np.intp)
    tries = np.vstack([np.where(free, dataset.points(rows), point), _variants(point, options)])
    best, best_cost = None, np.inf
    for _ in range(2 * len(point)):
        costs = _total_costs(dataset, point, tries)
        keep = (costs > 0) & (costs < best_cost)
        tries, costs = tries[keep], costs[keep]
        if not len(tries) or not (works := model.predict(tries) == favourable).any():
            break
        best, best_cost = tries[works][np.argmin(costs[works])], costs[works].min()
        reach = [_costs(dataset, point, i, best[[i]])[0] for i in range(len(point))]
        nearer = [(n[: np.searchsorted(c, far)], c) for (n, c), far in zip(options, reach, strict=True)]
        tries = _variants(best, nearer)
    return best


def _variants(start: Floats, options: _Options) -> Floats:
    """`start` with one feature set to each of up to five of its options, evenly spread."""
    variants = [start]
    for place, (numbers, _) in enumerate(options):
        for pick in np.unique(np.linspace(0, len(numbers) - 1, min(5, len(numbers))).astype(int)):
            variants.append(start.copy())
            variants[-1][place] = numbers[pick]
    return np.array(variants)


def _describe(dataset: Dataset, point: Floats, found: Floats, *, exact: bool) -> Counterfactual:
    changed = zip(dataset.features, point, found, strict=True)
    changes = {feature.name: feature.value(new) for feature, old, new in changed if new != old}
    return Counterfactual(changes, float(_total_costs(dataset, point, found[None])[0]), exact)
