"""List the points of a domain by rising cost, without building the whole domain.

A point takes one option of each feature, and costs the sum of their costs.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from contestlab.blackbox.choices import Options
from contestlab.tables.feature import Floats, Ints

_FIRST_LIST = 512
_LIST_GROWTH = 3
_SMALLEST_BATCH = 48
_LARGEST_BATCH = 20_000
_BANDS = 256
"""Costs are rounded up to so many bands, to count points without listing them."""
_COUNTLESS = 1e15
"""Counts of points stop here, so that many features can't make them overflow."""
_ROUNDING = 1 + 1e-9
"""A ceiling is raised by this factor, so that rounding drops no point that lies on it."""


class _Extensions(NamedTuple):
    """Partial points that end with one feature. Each is a shorter partial point and one more option."""

    shorter: Ints
    """Its place among the partial points that end with the feature before."""
    option: Ints


def cheapest_first(options: Sequence[Options], budget: int) -> Iterator[Floats]:
    """Yield at most `budget` points in batches, by rising cost and without the unchanged point.

    Batches start small, as most searches end early. They grow, as each call to a model has a fixed cost.
    """
    done = 1  # The unchanged point comes first, and is passed over.
    count = _FIRST_LIST
    while done <= budget:
        if 2 * count > budget:  # A last list that is only a little longer would repeat most of the work.
            count = budget + 1
        steps = _cheapest(options, count)
        listed = len(steps[-1].option)
        while done < listed:
            size = min(max(_SMALLEST_BATCH, done // 2), _LARGEST_BATCH)
            batch = _trace_back(options, steps, np.arange(done, min(done + size, listed)))
            done += len(batch)
            yield batch
        if listed < count:  # That was the whole domain.
            return
        count *= _LIST_GROWTH


def _cheapest(options: Sequence[Options], count: int) -> list[_Extensions]:
    """Find the `count` cheapest points, built up one feature at a time.

    The start of a cheapest point is itself among the cheapest starts, so each step keeps only `count`.
    """
    ceiling = _ceiling(options, count) if count > _FIRST_LIST else np.inf  # A short list is quick anyway.
    totals = np.zeros(1)
    steps = []
    for feature in options:
        shorter, option = _extensions(totals, feature.costs[:count], count, ceiling)
        totals = totals[shorter] + feature.costs[option]
        kept = np.argsort(totals, kind="stable")[:count]
        totals = totals[kept]
        steps.append(_Extensions(shorter[kept], option[kept]))
    return steps


def _ceiling(options: Sequence[Options], count: int) -> float:
    """Return a cost that none of the `count` cheapest points exceeds, and that isn't far above theirs."""
    costs = [feature.costs[:count] for feature in options]
    ceiling = float(sum(each[-1] for each in costs))
    while 0 < ceiling < np.inf:
        width = ceiling / _BANDS
        enough = np.flatnonzero(_points_within(costs, width) >= count)
        if len(enough) == 0:
            break
        ceiling = width * enough[0]
        if enough[0] > _BANDS / 2:  # Narrower bands would gain little.
            break
    return ceiling * _ROUNDING


def _points_within(costs: Sequence[Floats], width: float) -> Floats:
    """For each whole number of widths, a number of points that surely cost no more than that."""
    edges = width * np.arange(_BANDS + 1)
    points = np.ones(1)
    for each in costs:
        options_in_band = np.diff(np.searchsorted(each, edges, side="right"), prepend=0)
        points = np.minimum(np.convolve(points, options_in_band)[: _BANDS + 1], _COUNTLESS)
    return np.cumsum(points)


def _extensions(totals: Floats, costs: Floats, count: int, ceiling: float) -> _Extensions:
    """Pair partial points with a feature's options, wherever the pair could be among the `count` cheapest.

    The i-th option with the j-th partial point costs at least as much as i * j pairs do. So that option
    need only be paired with the first count / i partial points, and only while the pair is under the ceiling.
    """
    costs = costs[: np.searchsorted(costs, ceiling, side="right")]
    affordable = np.searchsorted(totals, ceiling - costs, side="right")
    ranks = np.arange(1, len(costs) + 1)
    pairs_per_option = np.minimum(affordable, count // ranks)
    option = np.repeat(np.arange(len(ranks)), pairs_per_option)
    first_pair = np.cumsum(pairs_per_option) - pairs_per_option
    shorter = np.arange(len(option)) - np.repeat(first_pair, pairs_per_option)
    return _Extensions(shorter, option)


def _trace_back(options: Sequence[Options], steps: Sequence[_Extensions], chosen: Ints) -> Floats:
    """Write out the points with these ranks, by following each from its last feature to its first."""
    points = np.empty((len(chosen), len(options)))
    for place in reversed(range(len(options))):
        step = steps[place]
        points[:, place] = options[place].numbers[step.option[chosen]]
        chosen = step.shorter[chosen]
    return points
