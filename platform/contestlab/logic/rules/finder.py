"""The rule that suits a table and its model: proved where a proof says something, and else measured."""

import math
from dataclasses import replace
from functools import cached_property
from typing import Literal, get_args

import numpy as np

from contestlab.blackbox import Model
from contestlab.blackbox.structure import Additive
from contestlab.errors import UserError, suggest
from contestlab.logic.pcr.explain import Explanation, explain_case, outside_domain
from contestlab.logic.pcr.oracle import Oracle
from contestlab.logic.rules.additive import prove_by_corner
from contestlab.logic.rules.measuring import Measurer
from contestlab.logic.rules.thresholds import meeting
from contestlab.progress import Progress, silent
from contestlab.tables import Condition, Dataset
from contestlab.tables.conditions import merge
from contestlab.tables.feature import Floats
from contestlab.tables.points import checked_point

Method = Literal["auto", "proved", "measured"]
DEFAULT_PRECISION = 0.95
LEAST_PRECISION = 0.6
MOST_PRECISION = 0.99

_SMALL_GRID = 2_000_000
_FEWEST_MEASURING_QUERIES = 8_000
_MOST_MEASURING_QUERIES = 20_000
_MOST_USEFUL_CONDITIONS = 6
_LEAST_USEFUL_SHARE = 0.01
_LEAST_USEFUL_ROWS = 10


class RuleFinder:
    """Finds rules for the decisions of one model. Keep it for several cases, as they share their queries.

    `precision` is how often a measured rule must hold. `budget` limits the queries for one rule.
    """

    def __init__(
        self,
        dataset: Dataset,
        model: Model,
        *,
        precision: float = DEFAULT_PRECISION,
        budget: int | None = None,
        seed: int = 0,
    ) -> None:
        if not LEAST_PRECISION <= precision <= MOST_PRECISION:
            raise UserError(
                f"A rule's precision can't be {precision:g}. "
                f"Give a share from {LEAST_PRECISION} to {MOST_PRECISION}, such as 0.9."
            )
        self._dataset = dataset
        self._model = model
        self._precision = precision
        self._budget = budget
        self._seed = seed
        self._oracle = Oracle(dataset.features, model.predict)

    @property
    def is_small_grid(self) -> bool:
        """Whether the table has so few combinations of values that a rule is checked point by point."""
        return self._dataset.domain_size <= max(_SMALL_GRID, self._budget or self._model.budget)

    @cached_property
    def measurer(self) -> Measurer:
        """What measured rules come from. Making it puts a sample of cases to the model."""
        usual = min(max(self._model.budget, _FEWEST_MEASURING_QUERIES), _MOST_MEASURING_QUERIES)
        budget = min(self._budget or usual, 5 * _MOST_MEASURING_QUERIES)
        return Measurer(self._oracle, self._rows, precision=self._precision, budget=budget, seed=self._seed)

    @cached_property
    def _rows(self) -> Floats:
        return self._dataset.training.points()

    def explain(self, point: Floats, method: Method = "auto", *, progress: Progress = silent) -> Explanation:
        """Return a rule that the point meets, for the decision that it gets."""
        if method not in get_args(Method):
            raise UserError(f'There is no method "{method}". {suggest(method, get_args(Method))}')
        point = checked_point(self._dataset.features, point)
        if method == "measured":
            return self._measured(point, progress)
        proof = None if self.is_small_grid else self.proved_by_form(point)
        if self.is_small_grid or (method == "proved" and proof is None):
            return explain_case(
                self._oracle,
                point,
                budget=self._budget or self._model.budget,
                must_prove=method == "proved",
                training=self._rows,
                progress=progress,
            )
        if proof is not None and (method == "proved" or self._says_something(proof)):
            return proof
        return replace(self._measured(point, progress), narrow_proof=proof)

    def proved_by_form(self, point: Floats) -> Explanation | None:
        """Return a rule that is proved by its worst corner, or None if the model isn't known to be linear."""
        form = self._model.structure
        if not isinstance(form, Additive):
            return None
        favourable = bool(self._oracle.ask(point[None])[0])
        features = self._oracle.domain.including(point).features
        proof = prove_by_corner(features, form, point, favourable, self._rows)
        # The model has the last word, in case rounding makes it differ from its form.
        if proof is None or self._oracle.ask(proof.corner[None])[0] != favourable:
            return None
        rule = self._unchecked(point, favourable, proof.conditions)
        return replace(rule, proved=True, by_form=True, checked=1, queries=2)

    def _says_something(self, proof: Explanation) -> bool:
        cover = meeting(self._dataset.features, self._rows, proof.conditions).sum()
        least_cover = max(_LEAST_USEFUL_ROWS, _LEAST_USEFUL_SHARE * len(self._rows))
        return len(proof.conditions) <= _MOST_USEFUL_CONDITIONS and bool(cover >= least_cover)

    def _measured(self, point: Floats, progress: Progress) -> Explanation:
        progress("Measuring a rule on realistic cases", 0, 0)
        favourable = bool(self._oracle.ask(point[None])[0])
        found = self.measurer.around(point, favourable)
        measurement = found.measurement
        rounds = list(self.measurer.rounds(point, favourable, found))
        return replace(
            self._unchecked(point, favourable, found.conditions),
            measured=measurement,
            checked=measurement.tested,
            rounds=tuple(one for one, _ in rounds),
            queries=1 + measurement.queries + sum(queries for _, queries in rounds),
        )

    def _unchecked(self, point: Floats, favourable: bool, conditions: tuple[Condition, ...]) -> Explanation:
        """An explanation that claims nothing of its rule yet."""
        features = self._oracle.domain.including(point).features
        widths = []
        for feature in features:
            own = [condition for condition in conditions if condition.feature == feature.name]
            widths.append(int(np.count_nonzero(meeting([feature], feature.numbers[:, None], own))))
        return Explanation(
            favourable=favourable,
            conditions=tuple(merge(features, conditions)),
            proved=False,
            points=math.prod(widths),
            checked=0,
            rounds=(),
            queries=0,
            narrowed=False,
            outside=outside_domain(self._oracle.domain, point),
        )
