"""The samples and the rounds of a measured rule."""

import numpy as np

from contestlab.logic import Oracle
from contestlab.logic.rules.measuring import Measurer
from contestlab.tables import Feature

FEATURES = [Feature(name, "numeric", np.arange(10.0)) for name in "abc"]
ROWS = np.random.default_rng(0).integers(10, size=(500, 3)).astype(float)
CLEAR_CASE = np.array([8.0, 8, 8])
NOISY_CASE = np.array([1.0, 1, 1])


def half_noise(points):
    """Favourable where a is at least 5, and a chessboard elsewhere."""
    return (points[:, 0] >= 5) | (points.sum(axis=1) % 2 == 0)


def measurer_of_half_noise():
    oracle = Oracle(FEATURES, half_noise)
    return Measurer(oracle, ROWS, precision=0.95, budget=20_000, seed=0), oracle


def test_a_rule_that_passes_its_first_test_needs_only_part_of_the_sample():
    measurer, oracle = measurer_of_half_noise()

    found = measurer.around(CLEAR_CASE, True)

    assert found.measurement.reached
    assert found.measurement.queries == oracle.queries == 4000 + 2500


def test_a_retry_searches_the_whole_sample_and_counts_each_query_once():
    measurer, oracle = measurer_of_half_noise()

    found = measurer.around(NOISY_CASE, False)

    assert not found.measurement.reached
    assert 10_000 < found.measurement.queries == oracle.queries <= 20_000
    cases, decisions = measurer.whole_sample
    assert decisions.tolist() == half_noise(cases).tolist()


def test_a_rule_does_not_depend_on_an_earlier_cases_retry():
    fresh, _ = measurer_of_half_noise()
    used, _ = measurer_of_half_noise()
    used.around(NOISY_CASE, False)

    expected = fresh.around(CLEAR_CASE, True)
    found = used.around(CLEAR_CASE, True)

    assert (found.conditions, found.measurement) == (expected.conditions, expected.measurement)
    assert list(used.rounds(CLEAR_CASE, True, found)) == list(fresh.rounds(CLEAR_CASE, True, expected))


def test_all_rounds_share_one_call_to_the_model():
    calls = []

    def predict(points):
        calls.append(len(points))
        return (points >= 3).all(axis=1)

    measurer = Measurer(Oracle(FEATURES, predict), ROWS, precision=0.95, budget=4000, seed=0)
    case = np.array([5.0, 6, 7])
    found = measurer.around(case, True)
    rule = found.conditions
    calls.clear()

    rounds = list(measurer.rounds(case, True, found))

    assert calls == [sum(queries for _, queries in rounds)]
    assert [list(one.counterfactual) for one, _ in rounds] == [[condition.feature] for condition in rule]
    for one, _ in rounds:
        assert min(one.failure.values()) < 3
        assert min((one.failure | one.counterfactual).values()) >= 3
