"""The greedy rule search: Algorithms 1 and 2 of Henin and Le Métayer."""

import math
from collections.abc import Iterator, Sequence
from fractions import Fraction

import numpy as np
from scipy.special import stdtr

from contestlab.evidence.profiles import Bins, Profiles
from contestlab.evidence.verdict import Evidence, Thresholds
from contestlab.tables import Condition, Feature
from contestlab.tables.conditions import OPS
from contestlab.tables.feature import Floats, Ints


class Search:
    """Searches for one case. Its candidates are all the conditions that the case satisfies."""

    def __init__(self, features: Sequence[Feature], bins: Bins, point: Floats, limits: Thresholds) -> None:
        self._features, self._bins, self._limits = features, bins, limits
        own = point[bins.feature]
        at_least = np.flatnonzero(bins.ordered & (bins.number <= own))
        at_most = np.flatnonzero(bins.ordered & (bins.number >= own))
        equal = np.flatnonzero(bins.number == own)
        self._pivot = np.concatenate([at_least, at_most, equal])
        self._op = np.repeat(np.arange(3, dtype=np.int8), [len(at_least), len(at_most), len(equal)])
        self._low = np.concatenate([at_least, bins.edges[bins.feature[at_most]], equal])
        self._high = np.concatenate([bins.edges[bins.feature[at_least] + 1], at_most + 1, equal + 1])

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
            found = Evidence((*found.conditions, self._condition(candidate)), cover, count)
            yield found
            feature = self._bins.feature[self._pivot[candidate]]
            rows = rows.within(feature, int(self._low[candidate]), int(self._high[candidate]))

    def front(self, rows: Profiles, favourable: bool) -> list[Evidence]:
        """The first step's Pareto front in (cover, ratio), widest first."""
        candidates, covers, counts = self._improving(rows, favourable, Evidence((), *rows.totals(favourable)))
        ratios = counts / covers
        feature = self._bins.feature[self._pivot[candidates]]
        order = np.lexsort((self._op[candidates], feature, -ratios, -covers))
        best_before = np.maximum.accumulate(np.concatenate([[0.0], ratios[order]]))[:-1]
        return [
            Evidence((self._condition(candidates[i]),), int(covers[i]), int(counts[i]))
            for i in order[ratios[order] > best_before]
        ]

    def _improving(self, rows: Profiles, favourable: bool, now: Evidence) -> tuple[Ints, Floats, Floats]:
        """The candidates whose value occurs in `rows` and that raise the ratio, with cover and count."""
        tally = rows.tally()
        present = tally[:, 0] + tally[:, 1]
        everyone, wanted = np.zeros((2, len(tally) + 1))
        np.cumsum(present, out=everyone[1:])
        np.cumsum(tally[:, int(favourable)], out=wanted[1:])
        live = np.flatnonzero(present[self._pivot])
        low, high = self._low[live], self._high[live]
        covers, counts = everyone[high] - everyone[low], wanted[high] - wanted[low]
        keep = (counts * now.cover > covers * now.count) & (covers >= self._limits.search_cover)
        return live[keep], covers[keep], counts[keep]

    def _best(self, rows: Profiles, favourable: bool, now: Evidence) -> tuple[int, int, int] | None:
        """The largest |t| always lies on the Pareto front, so the front needn't be built here."""
        candidates, covers, counts = self._improving(rows, favourable, now)
        if not len(candidates):
            return None
        # This rises with |t|. Floats shortlist; whole numbers settle ties exactly.
        scores = (counts * now.cover - covers * now.count) ** 2 / (covers * (now.cover - covers))
        shortlist = np.flatnonzero(scores >= scores.max() * (1 - 1e-9))
        steps = [(int(candidates[i]), int(covers[i]), int(counts[i])) for i in shortlist]

        def rank(step: tuple[int, int, int]) -> tuple[Fraction, int, int, int]:
            candidate, cover, count = step
            score = Fraction((count * now.cover - cover * now.count) ** 2, cover * (now.cover - cover))
            return -score, -cover, self._bins.feature[self._pivot[candidate]], self._op[candidate]

        return steps[0] if len(steps) == 1 else min(steps, key=rank)

    def _condition(self, candidate: int) -> Condition:
        pivot = self._pivot[candidate]
        feature = self._features[self._bins.feature[pivot]]
        return Condition(feature.name, OPS[self._op[candidate]], feature.value(self._bins.number[pivot]))


def p_value(cover: int, count: int, all_cover: int, all_count: int) -> float:
    """Student's pooled two-sided t-test of a part's 0/1 outcomes against the rest's."""
    between = (count * all_cover - cover * all_count) ** 2
    within = cover * (all_cover - cover) * all_count * (all_cover - all_count) - between
    if not within:
        return 0.0
    return float(2 * stdtr(all_cover - 2, -math.sqrt((all_cover - 2) * between / within)))
