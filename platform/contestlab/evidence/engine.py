"""Answer a claim with evidence for both sides."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from functools import cached_property, lru_cache, partial
from typing import NamedTuple, get_args

import numpy as np

from contestlab.cores import meanwhile
from contestlab.errors import UserError
from contestlab.evidence.blocks import BlockIndex
from contestlab.evidence.certified.search import CertifiedSearch, Searched
from contestlab.evidence.certified.weighing import weigh
from contestlab.evidence.claims import checked
from contestlab.evidence.counting import ROWS_FOR_THREADS
from contestlab.evidence.pairs import (
    Comparison,
    PairCounter,
    Pairs,
    comparable_rows,
    compared_codes,
    without_row,
)
from contestlab.evidence.profiles import Bins, ProfileIndex, Profiles, Span, count_profiles, has_many_profiles
from contestlab.evidence.result import Result
from contestlab.evidence.search import Rows, Search
from contestlab.evidence.verdict import Evidence, Method, Thresholds, Verdict, judge
from contestlab.tables import Condition, Dataset
from contestlab.tables.conditions import Op, bounds, find_feature, merge, satisfies
from contestlab.tables.dataset import Codes
from contestlab.tables.feature import Bools, Floats

CaseOrRow = Mapping[str, object] | int
"""Values by feature, or the place of a row (from 0). A case's own row is never counted."""
Claim = str | Sequence[Sequence[object]]
"""Conditions that the case meets, as typed text or as a list like `[["age", ">=", 39]]`."""

_OPPOSITE: dict[Op, Op] = {">=": "<=", "<=": ">=", "=": "="}
_NOT_WORTH_A_CONDITION = 0.01
"""A longer claim is preferred only if it raises the Wilson lower bound by more than this."""


class _Start(NamedTuple):
    """Where a search starts: a checked claim, the rows that meet it, and the search for its case."""

    conditions: tuple[Condition, ...]
    rows: Rows
    search: Search


class Engine:
    """Finds evidence in a table's training rows.

    Wherever it is an argument, `favourable` says which outcome the person wants. `method` says how evidence
    is found, and `thresholds` steer only the paper's search.
    """

    def __init__(
        self,
        dataset: Dataset,
        thresholds: Thresholds | None = None,
        *,
        higher_is_better: Mapping[str, bool] | None = None,
        method: Method = "paper",
    ) -> None:
        if method not in get_args(Method):
            raise UserError(f'There is no method "{method}". Use "certified" or "paper".')
        self.dataset = dataset
        self.method = method
        self.thresholds = Thresholds() if thresholds is None else thresholds
        self._higher_is_better = dict(higher_is_better) if higher_is_better else {}
        training = dataset.training
        self._favourable_rows = int(np.count_nonzero(training.favourable))
        # Every claim on a case is weighed against its evidence without a claim.
        self._search_unclaimed = lru_cache(1024)(self._certify_unclaimed)
        self._pair_counters = {wanted: PairCounter(training, wanted) for wanted in (False, True)}

    def prepare(self) -> None:
        """Build now what all cases share, so that the first claim on a large table doesn't wait for it."""
        some_case = self.dataset.case(self.dataset.point_of_row(0))
        self.challenge(some_case, True)
        for favourable, counter in self._pair_counters.items():
            counter.prepare(tuple(enumerate(self._towards(favourable))))

    def point(self, case: CaseOrRow) -> Floats:
        """Return the case as one number for each feature."""
        if isinstance(case, Mapping):
            return self.dataset.point(case)
        return self.dataset.point_of_row(case)

    def overall(self, case: CaseOrRow, favourable: bool) -> Evidence:
        """Return how often the outcome occurs among everyone, apart from the case's own row."""
        rows = len(self.dataset.training)
        everyone = Evidence((), rows, self._favourable_rows if favourable else rows - self._favourable_rows)
        own_row = self._own_row(case)
        if own_row is None:
            return everyone
        own_count = int(self.dataset.training.favourable[own_row] == favourable)
        return Evidence((), everyone.cover - 1, everyone.count - own_count)

    def challenge(self, case: CaseOrRow, favourable: bool, claim: Claim = ()) -> Result:
        """Answer an absolute claim: cases that meet these conditions usually have the wanted outcome."""
        if self.method == "certified":
            return self._certified_challenge(case, favourable, claim)
        conditions, rows, search = self._start(case, claim)
        totals = rows.totals(favourable)
        claimed = Evidence(conditions, totals.cover, totals.count)
        challenge = search.evidence(rows, favourable)
        justification = search.evidence(rows, not favourable)
        verdict = judge(claimed, challenge, justification, self.thresholds)
        return Result(claim=claimed, challenge=challenge, justification=justification, verdict=verdict)

    def front(self, case: CaseOrRow, favourable: bool, claim: Claim = ()) -> list[Evidence]:
        """Return the trade-off between cover and ratio among single conditions added to the claim."""
        point = self.point(case)
        rows = self._other_profiles_meeting(case, checked(self.dataset.features, point, claim))
        return Search(self.dataset.features, point, self.thresholds).front(rows, favourable)

    def strongest(self, case: CaseOrRow, favourable: bool) -> list[Condition]:
        """Suggest the claim that argues best for the wanted outcome.

        With the certified method, it is the group with the highest floor. With the paper's, it is the first
        claim on the search's path whose Wilson lower bound is about the highest.
        """
        if self.method == "certified":
            return merge(self.dataset.features, self._unclaimed(case).best[favourable].conditions)
        start = self._start(case, claim=())
        path = list(start.search.path(start.rows, favourable))
        enough = max(found.floor for found in path) - _NOT_WORTH_A_CONDITION
        good_enough = [found for found in path if found.floor >= enough]
        return merge(self.dataset.features, good_enough[0].conditions)

    def strongest_challenge(self, case: CaseOrRow, favourable: bool) -> Result:
        """Answer the strongest claim for the wanted outcome.

        With the certified method it is set against the other side's strongest claim, which is in `unclaimed`.
        The two wishes then get the same verdict, each from its own side.
        """
        result = self.challenge(case, favourable, self.strongest(case, favourable))
        if result.unclaimed is None:
            return result
        return replace(result, verdict=result.unclaimed.verdict, doubt=result.unclaimed.doubt)

    def comparable(self, case: CaseOrRow, favourable: bool, comparator: int) -> list[Condition]:
        """Return a condition at the comparator's value for each feature where the case is at least as good.

        "Good" means leaning towards the wanted outcome. For a category or a state, it means equal.
        """
        features = self.dataset.features
        point = self.point(case)
        comparator_point = self.dataset.point_of_row(comparator)
        conditions = []
        for feature, op, number in zip(features, self._towards(favourable), comparator_point, strict=True):
            towards_wanted = "=" if number in feature.states else op
            condition = Condition(feature.name, towards_wanted, feature.value(number))
            if satisfies(features, point, [condition]):
                conditions.append(condition)
        return conditions

    def compare(
        self, case: CaseOrRow, favourable: bool, comparator: int, on: Iterable[str] | None = None
    ) -> Result:
        """Answer a relative claim: the case is at least as good as a training row `on` these features.

        Without `on`, every feature is used on which that is true.
        """
        if self.dataset.training_place(comparator) is None:
            raise UserError("The comparator is a held-out row, which is no evidence. Choose a training row.")
        if self.dataset.favourable[comparator] != favourable or comparator == case:
            raise UserError("The comparator must be another row, with the wanted outcome. Choose such a row.")
        claim = self.comparable(case, favourable, comparator)
        if on is not None:
            claim = self._only_on(claim, on)
        how = {condition.feature: condition.op for condition in claim}
        if len(self.dataset) < ROWS_FOR_THREADS:
            return replace(self.challenge(case, favourable, claim), pairs=self.pairs(how, favourable, case))
        with meanwhile(partial(self.pairs, how, favourable, case)) as wait_for_pairs:
            result = self.challenge(case, favourable, claim)
            return replace(result, pairs=wait_for_pairs())

    def pairs(self, how: Mapping[str, Op], favourable: bool, case: CaseOrRow | None = None) -> Pairs:
        """Count the pairs (x, y) of Equation 2, where `how` says for each feature how x stands to y."""
        training = self.dataset.training
        by_place = [(find_feature(training.features, name), op) for name, op in how.items()]
        comparison: Comparison = tuple(sorted(by_place))
        pairs = self._pair_counters[favourable].count(comparison)
        own_row = self._own_row(case)
        if own_row is None or not pairs.exact:
            return pairs
        wanted = training.favourable == favourable
        kept = comparable_rows(training, comparison)
        if kept is None:
            return without_row(pairs, training.codes, wanted, comparison, row=own_row)
        if not kept[own_row]:
            return pairs
        place_among_kept = int(np.count_nonzero(kept[:own_row]))
        codes = compared_codes(training, comparison, kept)
        return without_row(pairs, codes, wanted.compress(kept), comparison, row=place_among_kept)

    def _certified_challenge(self, case: CaseOrRow, favourable: bool, claim: Claim) -> Result:
        point = self.point(case)
        conditions = checked(self.dataset.features, point, claim)
        unclaimed = self._unclaimed(case)
        without_claim = _certified_result((), unclaimed, unclaimed, favourable)
        if not conditions:
            return without_claim
        found = self._certified.search(point, conditions, self._own_row(case))
        result = _certified_result(conditions, found, unclaimed, favourable)
        return replace(result, unclaimed=without_claim)

    def _unclaimed(self, case: CaseOrRow) -> Searched:
        return self._search_unclaimed(tuple(self.point(case)), self._own_row(case))

    def _certify_unclaimed(self, point: tuple[float, ...], own_row: int | None) -> Searched:
        """The point is a tuple because an array can't be the key of a cache."""
        return self._certified.search(np.array(point), (), own_row)

    @cached_property
    def _certified(self) -> CertifiedSearch:
        return CertifiedSearch(self.dataset.training)

    @cached_property
    def _profiles(self) -> ProfileIndex:
        training = self.dataset.training
        return count_profiles(training, training.favourable)

    @cached_property
    def _blocks(self) -> BlockIndex | None:
        """The index of a table with many distinct rows. Any other table is searched as profiles."""
        training = self.dataset.training
        return BlockIndex(training) if has_many_profiles(training) else None

    def _own_row(self, case: CaseOrRow | None) -> int | None:
        """Return the case's place among the training rows. A typed or held-out case has none."""
        if case is None or isinstance(case, Mapping):
            return None
        return self.dataset.training_place(case)

    def _only_on(self, usable: list[Condition], on: Iterable[str]) -> list[Condition]:
        """Keep the conditions on the named features, and refuse a feature that has none."""
        features = self.dataset.features
        names = [features[find_feature(features, typed)].name for typed in on]
        usable_names = [condition.feature for condition in usable]
        worse = [name for name in names if name not in usable_names]
        if worse:
            advice = ", ".join(usable_names) if usable_names else "nothing; choose another comparator"
            raise UserError(
                f"The case isn't at least as good as the comparator on {', '.join(worse)}. "
                f"Compare on: {advice}."
            )
        return [condition for condition in usable if condition.feature in names]

    def _towards(self, favourable: bool) -> list[Op]:
        return [op if favourable else _OPPOSITE[op] for op in self._towards_favourable]

    @cached_property
    def _towards_favourable(self) -> list[Op]:
        """For each feature, the operator that means "leans at least as much to the favourable outcome".

        Where no direction is stated, it is the sign of the feature's association with the outcome.
        """
        training = self.dataset.training
        ops: list[Op] = []
        for feature, codes in zip(training.features, training.codes, strict=True):
            rows = ~feature.is_state(feature.numbers)[codes] if feature.states else slice(None)
            rises_with_outcome = _rise_together(codes[rows], training.favourable[rows])
            if not feature.ordered:
                ops.append("=")
            elif self._higher_is_better.get(feature.name, rises_with_outcome):
                ops.append(">=")
            else:
                ops.append("<=")
        return ops

    def _start(self, case: CaseOrRow, claim: Claim) -> _Start:
        features = self.dataset.features
        point = self.point(case)
        conditions = checked(features, point, claim)
        rows = self._other_rows_meeting(case, conditions)
        return _Start(conditions, rows, Search(features, point, self.thresholds))

    def _other_rows_meeting(self, case: CaseOrRow, conditions: Iterable[Condition]) -> Rows:
        if self._blocks is None:
            return self._other_profiles_meeting(case, conditions)
        spans = self._spans(self._blocks.bins, conditions)
        return self._blocks.everyone.within(spans, leave_out=self._own_row(case))

    def _other_profiles_meeting(self, case: CaseOrRow, conditions: Iterable[Condition]) -> Profiles:
        rows = self._profiles.profiles
        own_row = self._own_row(case)
        if own_row is not None:
            rows = rows.without_one(self._profiles.profile_of_row[own_row])
        return rows.within(self._spans(rows.bins, conditions))

    def _spans(self, bins: Bins, conditions: Iterable[Condition]) -> list[Span]:
        allowed = bounds(self.dataset.features, conditions)
        return [bins.span(place, low, high) for place, (low, high) in allowed.items()]


def _rise_together(codes: Codes, favourable: Bools) -> bool:
    if not len(codes):
        return True
    return bool((codes * (favourable - favourable.mean())).sum() >= 0)


def _certified_result(
    claim: tuple[Condition, ...], found: Searched, unclaimed: Searched, favourable: bool
) -> Result:
    """Weigh what was found within a claim. Each side has evidence, unless no row meets the claim."""
    winner, doubt = weigh(found.best, unclaimed=unclaimed.best, everyone=unclaimed.claim)
    verdict: Verdict = "inconclusive"
    if winner is not None:
        verdict = "valid" if winner == favourable else "not_valid"
    claimed = replace(found.claim[favourable], conditions=claim)
    return Result(
        claim=claimed,
        challenge=found.best[favourable] if claimed.cover else None,
        justification=found.best[not favourable] if claimed.cover else None,
        verdict=verdict,
        method="certified",
        doubt=doubt,
    )
