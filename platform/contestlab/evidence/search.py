"""The greedy rule search: Algorithms 1 and 2 of Henin and Le Métayer."""

import math
from collections.abc import Iterator, Sequence
from fractions import Fraction
from functools import lru_cache, partial
from typing import NamedTuple

import numpy as np
from scipy.special import stdtr

from contestlab.evidence.profiles import Bins, Profiles
from contestlab.evidence.verdict import Evidence, Thresholds
from contestlab.tables import Condition, Feature
from contestlab.tables.conditions import OPS
from contestlab.tables.feature import Floats, Ints


class _Candidates(NamedTuple):
    """All the conditions that a case satisfies: each has a value's bin, and a range of bins."""

    pivot: Ints
    low: Ints
    high: Ints
    op_ends: tuple[int, int]
    """They come as >=, then <=, then =, and each of those in column order."""

    @classmethod
    def of(cls, features: Sequence[Feature], point: Floats, bins: Bins) -> "_Candidates":
        own, ordered = point[bins.feature], np.array([feature.ordered for feature in features])[bins.feature]
        at_least = np.flatnonzero(ordered & (bins.number <= own))
        at_most = np.flatnonzero(ordered & (bins.number >= own))
        equal = np.flatnonzero(bins.number == own)
        return cls(
            np.concatenate([at_least, at_most, equal]),
            np.concatenate([at_least, bins.edges[bins.feature[at_most]], equal]),
            np.concatenate([bins.edges[bins.feature[at_least] + 1], at_most + 1, equal + 1]),
            (len(at_least), len(at_least) + len(at_most)),
        )


class Search:
    """Searches for one case."""

    def __init__(self, features: Sequence[Feature], point: Floats, limits: Thresholds) -> None:
        self._features, self._limits = features, limits
        self._candidates = lru_cache(1)(partial(_Candidates.of, features, point))

    def evidence(self, rows: Profiles, favourable: bool) -> Evidence | None:
        """Conditions that halve the share of `rows` without the outcome, if the search finds any."""
        cover, count = rows.totals(favourable)
        if not cover:
            return None
        for found in self.path(rows, favourable):
            if 2 * found.count * cover >= found.cover * (cover + count):
                return found
        return None

    def path(self, rows: Profiles, favourable: bool) -> Iterator[Evidence]:
        """The rows as they stand, then after each step, until no step is good enough."""
        found = Evidence((), *rows.totals(favourable))
        yield found
        while found.cover >= 3 and (step := self._best(rows, favourable, found)):
            candidate, cover, count = step
            if p_value(cover, count, found.cover, found.count) >= self._limits.p_value:
                return
            found = Evidence((*found.conditions, self._condition(rows.bins, candidate)), cover, count)
            yield found
            candidates = self._candidates(rows.bins)
            rows = rows.within([(int(candidates.low[candidate]), int(candidates.high[candidate]))])

    def front(self, rows: Profiles, favourable: bool) -> list[Evidence]:
        """The first step's Pareto front in (cover, ratio), widest first."""
        chosen, covers, counts = self._improving(rows, favourable, Evidence((), *rows.totals(favourable)))
        ratios, feature = counts / covers, rows.bins.feature[self._candidates(rows.bins).pivot[chosen]]
        order = np.lexsort((feature, -ratios, -covers))
        best_before = np.maximum.accumulate(np.concatenate([[0.0], ratios[order]]))[:-1]
        return [
            Evidence((self._condition(rows.bins, int(chosen[i])),), int(covers[i]), int(counts[i]))
            for i in order[ratios[order] > best_before]
        ]

    def _improving(self, rows: Profiles, favourable: bool, now: Evidence) -> tuple[Ints, Floats, Floats]:
        """The candidates whose value occurs in `rows` and that raise the ratio, with cover and count."""
        candidates, tally = self._candidates(rows.bins), rows.tally
        present = tally[:, 0] + tally[:, 1]
        everyone, wanted = np.zeros((2, len(tally) + 1))
        present.cumsum(out=everyone[1:])
        tally[:, int(favourable)].cumsum(out=wanted[1:])
        live = np.flatnonzero((present > 0)[candidates.pivot])
        low, high = candidates.low[live], candidates.high[live]
        covers, counts = everyone[high] - everyone[low], wanted[high] - wanted[low]
        keep = np.flatnonzero(
            (counts * now.cover > covers * now.count) & (covers >= self._limits.search_cover)
        )
        return live[keep], covers[keep], counts[keep]

    def _best(self, rows: Profiles, favourable: bool, now: Evidence) -> tuple[int, int, int] | None:
        """The largest |t| always lies on the Pareto front, so the front needn't be built here."""
        chosen, covers, counts = self._improving(rows, favourable, now)
        if not len(chosen):
            return None
        # This rises with |t|. Floats shortlist; whole numbers settle ties exactly.
        scores = (counts * now.cover - covers * now.count) ** 2 / (covers * (now.cover - covers))
        shortlist = np.flatnonzero(scores >= scores.max() * (1 - 1e-9))
        steps = [(int(chosen[i]), int(covers[i]), int(counts[i])) for i in shortlist]

        def rank(step: tuple[int, int, int]) -> tuple[Fraction, int, int, int]:
            candidate, cover, count = step
            score = Fraction((count * now.cover - cover * now.count) ** 2, cover * (now.cover - cover))
            return -score, -cover, rows.bins.feature[self._candidates(rows.bins).pivot[candidate]], candidate

        return steps[0] if len(steps) == 1 else min(steps, key=rank)

    def _condition(self, bins: Bins, candidate: int) -> Condition:
        pivot, op_ends = self._candidates(bins).pivot[candidate], self._candidates(bins).op_ends
        feature, op = self._features[bins.feature[pivot]], OPS[sum(candidate >= end for end in op_ends)]
        return Condition(feature.name, op, feature.value(bins.number[pivot]))


def p_value(cover: int, count: int, all_cover: int, all_count: int) -> float:
    """Student's pooled two-sided t-test of a part's 0/1 outcomes against the rest's."""
    between = (count * all_cover - cover * all_count) ** 2
    within = cover * (all_cover - cover) * all_count * (all_cover - all_count) - between
    if not within:
        return 0.0
    return float(2 * stdtr(all_cover - 2, -math.sqrt((all_cover - 2) * between / within)))
