"""Measured rules: found on one sample of realistic cases, and tested on another."""

import math
import zlib
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import islice
from statistics import NormalDist
from typing import NamedTuple

import numpy as np

from contestlab.errors import UserError
from contestlab.evidence.certified.budget import floor
from contestlab.logic.pcr.explain import Measurement, Round
from contestlab.logic.pcr.oracle import Oracle
from contestlab.logic.rules.population import POPULATION, Population
from contestlab.logic.rules.search import Goal, Search
from contestlab.logic.rules.thresholds import conditions_met, every_condition, meeting, round_thresholds
from contestlab.tables import Condition
from contestlab.tables.conditions import find_feature, merge
from contestlab.tables.feature import Bools, Floats, Value

CONFIDENCE = 0.95
LEAST_BUDGET = 1000
_ATTEMPTS = ((1.0, 0.6), (2.0, 0.25), (3.0, 0.15))
"""Each attempt's caution in the search, and its share of the risk. The shares add up to 1, so the bound
that is reported holds whichever attempt it comes from."""
_FIRST_SAMPLE = 4000
"""The first attempt searches at most so many cases. They are enough for most rules, and a retry gets more."""
_LEAST_ROWS = 20
"""A rule must be about as wide as this many rows of the table, or it would only describe a few people."""
_LEAST_CASES = 30
_FAILURES_TRIED = 16


class Sample(NamedTuple):
    """Realistic cases, and whether the model gives each the favourable decision."""

    cases: Floats
    decisions: Bools


class MeasuredRule(NamedTuple):
    """Conditions, in the order in which the cycle added them, and how often they held."""

    conditions: tuple[Condition, ...]
    measurement: Measurement
    found_on: Sample


class Measurer:
    """Finds and measures rules for one model. A case that is searched is put to the model only once."""

    def __init__(self, oracle: Oracle, rows: Floats, *, precision: float, budget: int, seed: int) -> None:
        if budget < LEAST_BUDGET:
            raise UserError(
                f"{budget:,} queries are too few to measure a rule. Allow {LEAST_BUDGET:,} or more."
            )
        self._oracle = oracle
        self._domain = oracle.domain
        self._features = oracle.domain.features
        self._precision = precision
        self._seed = seed
        self._test_size = budget // 8
        self.population = Population(self._features, rows)
        self._cases = self.population.draw(budget // 2, np.random.default_rng([seed, 0]))
        first_cases = self._cases[:_FIRST_SAMPLE]
        self._first_sample = Sample(first_cases, oracle.ask(first_cases))

    @cached_property
    def whole_sample(self) -> Sample:
        """All the cases that may be searched. It starts with those of the first attempt."""
        further_cases = self._cases[_FIRST_SAMPLE:]
        if not len(further_cases):
            return self._first_sample
        decisions = np.concatenate([self._first_sample.decisions, self._oracle.ask(further_cases)])
        return Sample(self._cases, decisions)

    @cached_property
    def _thresholds(self) -> list[Floats]:
        columns = zip(self._features, self.population.rows.T, strict=True)
        return [round_thresholds(feature, column) for feature, column in columns]

    def around(self, point: Floats, favourable: bool, risk: float = 1 - CONFIDENCE) -> MeasuredRule:
        """Return the best rule for a decision among those that the point meets."""
        candidates = []
        for feature, thresholds, own in zip(self._features, self._thresholds, point, strict=True):
            candidates += conditions_met(feature, thresholds, float(own))
        found = self._find(candidates, favourable, risk, missed_by=None)
        assert found is not None, "The rule without conditions is always on offer."
        return found

    def missing(self, point: Floats, favourable: bool, risk: float) -> MeasuredRule | None:
        """Return the best rule for a decision among those that the point doesn't meet."""
        candidates = []
        for place, feature in enumerate(self._features):
            candidates += every_condition(feature, self._thresholds[place], self.population.rows[:, place])
        return self._find(candidates, favourable, risk, missed_by=point)

    def _find(
        self, candidates: list[Condition], favourable: bool, risk: float, missed_by: Floats | None
    ) -> MeasuredRule | None:
        openers = None
        if missed_by is not None:
            openers = ~np.concatenate([meeting(self._features, missed_by[None], [one]) for one in candidates])
        attempts: dict[frozenset[int], MeasuredRule] = {}
        tested = 0
        sample = self._first_sample
        search = self._search(sample, candidates, favourable, risk, openers)
        for retries, (caution, share_of_risk) in enumerate(_ATTEMPTS):
            if retries and sample is not self.whole_sample:
                sample = self.whole_sample
                search = self._search(sample, candidates, favourable, risk, openers)
            picks = search.best(caution)
            if picks is None or frozenset(picks) in attempts:
                continue
            rule = tuple(candidates[pick] for pick in picks)
            measurement = self._measure(rule, favourable, risk * share_of_risk)
            tested += measurement.tested
            attempts[frozenset(picks)] = MeasuredRule(rule, measurement, sample)
            if measurement.reached:
                break
        if not attempts:
            return None
        best = max(attempts.values(), key=lambda attempt: attempt.measurement.lower_bound)
        queries = len(sample.cases) + tested
        return best._replace(measurement=replace(best.measurement, queries=queries))

    def _search(
        self,
        sample: Sample,
        candidates: list[Condition],
        favourable: bool,
        risk: float,
        openers: Bools | None,
    ) -> Search:
        meets = np.array([meeting(self._features, sample.cases, [one]) for one in candidates])
        return Search(meets, sample.decisions == favourable, self._goal(risk, len(sample.cases)), openers)

    def _goal(self, risk: float, cases: int) -> Goal:
        """Aim above the wanted precision by as much as the test's bound will lie below what it sees."""
        wanted = self._precision
        error = math.sqrt(wanted * (1 - wanted) / self._test_size)
        margin = min(NormalDist().inv_cdf(1 - risk / 2) * error, (1 - wanted) / 2)
        rows = len(self.population.rows)
        least_cases = max(_LEAST_CASES, int(min(_LEAST_ROWS / rows, 0.2) * cases))
        return Goal(wanted + margin, least_cases, case_weight=rows / (rows + cases))

    def _measure(self, rule: Sequence[Condition], favourable: bool, risk: float) -> Measurement:
        """Test a rule on cases of its own, which played no part in choosing it."""
        generator = np.random.default_rng([self._seed, 1, zlib.crc32(" ".join(map(str, rule)).encode())])
        cases = self.population.draw_meeting(rule, self._test_size, generator)
        held = int((self._oracle.ask(cases) == favourable).sum()) if len(cases) else 0
        lower_bound = floor(held, len(cases), risk)
        return Measurement(
            reached=lower_bound >= self._precision,
            wanted=self._precision,
            lower_bound=lower_bound,
            confidence=CONFIDENCE,
            tested=len(cases),
            held=held,
            queries=len(cases),
            population=POPULATION,
        )

    def rounds(self, point: Floats, favourable: bool, found: MeasuredRule) -> Iterator[tuple[Round, int]]:
        """For each condition, yield a round with a near failure that it shuts out, and its queries."""
        rule = found.conditions
        failures = self._near_failures(point, favourable, found)
        if not failures:
            return
        changed = {count: near.copy() for count, near in failures.items()}
        for count, cases in changed.items():
            place = find_feature(self._features, rule[count - 1].feature)
            cases[:, place] = point[place]
        # One call serves every round, as a model takes about as long for one case as for hundreds.
        answers = iter(self._oracle.ask(np.vstack(list(changed.values()))))
        for count, cases in changed.items():
            turned = np.array(list(islice(answers, len(cases)))) == favourable
            chosen = int(turned.argmax())
            failure = self._case(failures[count][chosen])
            # Where this feature alone turns none of them, the case itself is the counterfactual.
            after = self._case(cases[chosen] if turned.any() else point)
            changes = {name: value for name, value in after.items() if value != failure[name]}
            yield Round(failure, changes, tuple(merge(self._features, rule[:count]))), len(cases)

    def _near_failures(self, point: Floats, favourable: bool, found: MeasuredRule) -> dict[int, Floats]:
        """The nearest failures that each condition is the first to shut out, by its number from 1."""
        cases, decisions = found.found_on
        failures = cases[decisions != favourable]
        spread = np.maximum(cases.std(axis=0), 1e-12)
        distances = np.where(self._domain.ordered, np.abs(failures - point) / spread, failures != point)
        failures = failures[np.argsort(distances.sum(axis=1), kind="stable")]
        nearest = {}
        for count, condition in enumerate(found.conditions, 1):
            stays = meeting(self._features, failures, [condition])
            if not stays.all():
                nearest[count] = failures[np.flatnonzero(~stays)[:_FAILURES_TRIED]]
            failures = failures[stays]
        return nearest

    def _case(self, point: Floats) -> dict[str, Value]:
        pairs = zip(self._features, point, strict=True)
        return {feature.name: feature.value(number) for feature, number in pairs}
