"""A measured rule for a decision, which a given case narrowly fails to meet.

The model is never asked about the case. Rules are found once for each decision, from other cases, and the
case only chooses among them. So nothing in a rule is tailored to a decision that is shown flipped.
"""

import math
from collections.abc import Sequence

import numpy as np

from contestlab.logic.rules.measuring import CONFIDENCE, MeasuredRule, Measurer
from contestlab.logic.rules.thresholds import meeting
from contestlab.tables import Condition
from contestlab.tables.conditions import find_feature
from contestlab.tables.feature import Floats

_SEARCHES = 16
_RISK = (1 - CONFIDENCE) / (_SEARCHES + 1)
"""Shared out, so that the bound holds for whichever rule a case chooses."""
_STEP = 0.1
"""A step along an ordered feature passes this share of the table's rows."""


class Contrasts:
    """A stock of measured rules for one decision."""

    def __init__(self, measurer: Measurer, favourable: bool) -> None:
        self._measurer = measurer
        self._favourable = favourable
        self._features = measurer.population.features
        self._stock: list[MeasuredRule] = []
        cases, decisions = measurer.whole_sample
        uncovered = cases[decisions == favourable]
        for _ in range(_SEARCHES):
            if not len(uncovered):
                break
            found = measurer.around(uncovered[0], favourable, _RISK)
            uncovered = uncovered[1:]
            if found.measurement.reached:
                self._stock.append(found)
                uncovered = uncovered[~meeting(self._features, uncovered, found.conditions)]

    def nearest_missed(self, point: Floats) -> MeasuredRule | None:
        """Return the rule that the point misses by least, or None if no rule is reliable enough."""
        missed = [rule for rule in self._stock if self.steps(point, rule.conditions)]
        if missed:
            return min(missed, key=lambda rule: self.steps(point, rule.conditions))
        # The point meets every rule in stock. Showing none would say so, so it gets one of its own.
        found = self._measurer.missing(point, self._favourable, _RISK)
        return found if found is not None and found.measurement.reached else None

    def steps(self, point: Floats, rule: Sequence[Condition]) -> int:
        """Count how far the point is from a rule: a step for a category, or for a tenth of the rows."""
        steps = 0
        for condition in rule:
            if meeting(self._features, point[None], [condition])[0]:
                continue
            place = find_feature(self._features, condition.feature)
            feature = self._features[place]
            if condition.op == "=" or point[place] in feature.states:
                steps += 1
                continue
            low, high = sorted([point[place], feature.number(condition.value)])
            column = self._measurer.population.rows[:, place]
            passed = np.mean((column > low) & (column < high) & ~feature.is_state(column))
            if passed:  # Leaving an amount that most rows share, such as 0, is a long way in itself.
                passed += np.mean(column == point[place]) / 2
            steps += 1 + math.floor(passed / _STEP)
        return steps
