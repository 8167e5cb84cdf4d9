from unittest.mock import patch

import pytest
from hypothesis import given
from hypothesis import strategies as st

from contestlab import UserError
from contestlab.evidence import Engine, Pairs, pairs
from contestlab.evidence.audit import audit
from contestlab.tables import Condition
from tests.evidence import literal
from tests.support.datasets import compas, small_datasets

YOUNGER_AND_CLEANER = {"priors_count": "<=", "age": ">="}


@given(small_datasets(25), st.booleans(), st.booleans(), st.booleans(), st.data())
def test_pair_counts_agree_with_counting_every_pair(dataset, wanted, leave_out, on_grid, data):
    ops = {i: data.draw(st.sampled_from([None, "=", ">=", "<="])) for i in range(len(dataset.features))}
    ops = {place: op for place, op in ops.items() if op}
    rows = list(zip(dataset.points().tolist(), (dataset.favourable == wanted).tolist(), strict=True))
    with patch.object(pairs, "_GRID_CELLS", 10**6 * on_grid):
        found = Engine(dataset).pairs(
            {f"f{i}": op for i, op in ops.items()}, wanted, 0 if leave_out else None
        )
    assert found == Pairs(*literal.pairs(rows[leave_out:], ops))


def test_the_compas_pair_count():
    assert Engine(compas()).pairs(YOUNGER_AND_CLEANER, True) == Pairs(4_625_316, 3_432_623)


def test_a_count_beyond_the_budget_is_estimated_and_says_so(monkeypatch):
    monkeypatch.setattr(pairs, "_GRID_CELLS", 0)
    monkeypatch.setattr(pairs, "_EXACT_COMPARISONS", 0)
    found = Engine(compas()).pairs(YOUNGER_AND_CLEANER, True)
    assert not found.exact
    assert (found.cover, found.count) == pytest.approx((4_625_316, 3_432_623), rel=0.01)


def test_a_comparators_values_become_the_thresholds():
    engine = Engine(compas())
    case = compas().case(compas().point_of_row(0)) | {"age": 75, "priors_count": 3}
    result = engine.compare(case, True, comparator=0, on=["age", "sex"])
    assert result.claim.conditions == (("sex", "=", "Male"), ("age", ">=", 69))
    assert result.claim.cover == compas().meeting(result.claim.conditions).sum()
    with pytest.raises(UserError, match="at least as good as the comparator on priors_count"):
        engine.compare(case, True, comparator=0, on=["priors_count"])
    with pytest.raises(UserError, match="with the wanted outcome"):
        engine.compare(case, False, comparator=0)


def test_good_points_the_other_way_for_the_other_outcome_and_can_be_stated():
    case = compas().case(compas().point_of_row(1)) | {"age": 20}
    assert ("age", "<=", 34) in Engine(compas()).comparable(case, False, 1)
    assert ("age", "<=", 34) in Engine(compas(), higher_is_better={"age": False}).comparable(case, True, 1)


def test_an_audit_counts_each_group():
    largest = audit(compas(), [Condition("priors_count", ">=", 10)], False)["race"][0]
    covered = (compas().points()[:, 2] >= 10) & (compas().audit["race"][1] == 0)
    assert (largest.name, largest.everyone, largest.cover) == ("African-American", 3175, covered.sum())
    assert largest.count == (covered & ~compas().favourable).sum()
