import itertools
import math
from dataclasses import replace
from unittest.mock import patch

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from contestlab import UserError
from contestlab.evidence import Engine, counting
from contestlab.evidence.certified import grid, search, tallies
from contestlab.evidence.certified.budget import RISK, Budget, Length
from contestlab.tables import Condition, Dataset, Feature
from contestlab.tables.conditions import satisfies
from tests.support.datasets import compas, dataset_of, small_datasets


def on_grid(dataset, point):
    axes = grid.Grid(dataset.training).axes(point)
    return [o.condition for axis, number in zip(axes, point, strict=True) for o in axis.options(number)]


def counted(dataset, conditions, outcome, own_row):
    met = dataset.meeting(conditions)
    if own_row is not None:
        met[own_row] = False
    return int(met.sum()), int((dataset.favourable[met] == outcome).sum())


def highest_floor(dataset, point, claim, outcome, own_row):
    """Try every set of up to three conditions on the rows themselves."""
    candidates = on_grid(dataset, point)
    budget = Budget(dataset.features, candidates)
    best = 0.0
    for size in range(4):
        risk = budget.risk(budget.length(claim).plus(size))
        groups = itertools.combinations(candidates, size)
        sizes = {counted(dataset, [*claim, *added], outcome, own_row) for added in groups}
        for cover, count in sizes:
            if count:
                best = max(best, stats.beta.ppf(risk, count, cover - count + 1))
    return best


def assert_is_the_optimum(dataset, case, claim):
    engine = Engine(dataset, method="certified")
    point = engine.point(case)
    own_row = case if isinstance(case, int) else None
    result = engine.challenge(case, True, claim)
    assert (result.claim.cover, result.claim.count) == counted(dataset, claim, True, own_row)
    if not result.claim.cover:
        assert (result.challenge, result.justification, result.verdict) == (None, None, "inconclusive")
        return
    for found, outcome in ((result.challenge, True), (result.justification, False)):
        assert len(found.conditions) <= 3
        assert satisfies(dataset.features, point, found.conditions)
        assert (found.cover, found.count) == counted(dataset, [*claim, *found.conditions], outcome, own_row)
        assert found.floor == pytest.approx(highest_floor(dataset, point, claim, outcome, own_row), abs=1e-10)


@pytest.mark.slow
@settings(max_examples=150)
@given(small_datasets(most_rows=400), st.booleans(), st.data())
def test_each_side_is_the_best_that_brute_force_finds(dataset, is_row, data):
    point = dataset.point_of_row(0)
    if not is_row and dataset.features[0].kind == "numeric":
        point[0] += data.draw(st.sampled_from([0, 0.7, -100]))
    claim = []
    for feature, number in zip(dataset.features, point, strict=True):
        op = data.draw(st.sampled_from([None, None, None, "=", *([">=", "<="] if feature.ordered else [])]))
        if op:
            claim.append(Condition(feature.name, op, feature.value(number)))
    with (
        patch.object(tallies, "_SMALLEST_PACK", data.draw(st.sampled_from([1, 20, 128]))),
        patch.object(search, "_MOST_CELLS_KEPT", data.draw(st.sampled_from([0, 10**6]))),
        patch.object(grid, "_MOST_CATEGORIES", data.draw(st.sampled_from([2, 16]))),
    ):
        assert_is_the_optimum(dataset, 0 if is_row else dataset.case(point), claim)


@pytest.mark.parametrize("seed", range(4))
def test_the_optimum_is_found_where_it_needs_a_range_and_a_third_condition(seed):
    random = np.random.default_rng(seed)
    columns = random.normal(size=(3, 1500)).round(2)
    columns[:, 0] = [0, 0, 0] if seed % 2 else [0, 1, 0]
    middle, other = columns[[0, 1]] if seed < 2 else columns[[2, 1]]
    rates = np.where((abs(middle) < 0.7) & (other > -0.5), 0.9, 0.3)
    dataset = dataset_of(columns, random.random(1500) < rates)
    assert len(Engine(dataset, method="certified").challenge(0, True).challenge.conditions) == 3
    assert_is_the_optimum(dataset, 0, [])


@pytest.mark.parametrize(("row", "claim"), [(0, []), (2, [Condition("age", "<=", 29)]), (7, [])])
def test_the_optimum_on_compas(row, claim):
    assert_is_the_optimum(compas(), row, claim)


@pytest.mark.parametrize(
    "numbers",
    [(0.1, 0.10000000000000002), (2.0**53, 2.0**53 + 2, 1e23), (-1.7e308, 1.7e308), (0, 5e-324, 1e-323)],
)
def test_neighbouring_huge_and_tiny_numbers_are_cut_apart(numbers):
    column = np.tile(numbers, 40)
    dataset = dataset_of([column], column == numbers[0])
    assert Engine(dataset, method="certified").challenge(0, True).challenge.cover == 39
    assert_is_the_optimum(dataset, 0, [])


def test_too_many_features_are_refused_with_a_way_out():
    columns = np.random.default_rng(0).normal(size=(400, 200))
    with pytest.raises(UserError, match=r"these 400 are too many\. Choose at most 60"):
        Engine(dataset_of(columns, columns[0] > 0), method="certified").challenge(0, True)


def test_the_risks_of_all_groups_add_up_to_no_more_than_five_percent():
    dataset = dataset_of([np.arange(60) % 5, np.arange(60) % 12], np.arange(60) % 2 == 0)
    point = np.array([2.0, 5.0])
    budget = Budget(dataset.features, on_grid(dataset, point))
    ranges = []
    for feature, number in zip(dataset.features, point, strict=True):
        lows = [Condition(feature.name, ">=", low) for low in feature.numbers if low <= number]
        highs = [Condition(feature.name, "<=", high) for high in feature.numbers if high >= number]
        ranges.append(list(itertools.product(lows, highs)))
    lengths = [budget.length([*first, *second]) for first, second in itertools.product(*ranges)]
    assert any(length.off_grid for length in lengths)
    assert RISK / 3 < 2 * sum(map(budget.risk, lengths)) <= RISK


def test_a_longer_group_never_gets_more_risk():
    budget = Budget(compas().features, [Condition("sex", "=", "Male")])
    for on, off in itertools.product(range(6), repeat=2):
        assert budget.risk(Length(on + 1, off)) < budget.risk(Length(on, off))
        assert budget.risk(Length(on, off + 1)) < budget.risk(Length(on, off))


def test_a_group_has_one_floor_however_it_is_written():
    engine = Engine(compas(), method="certified")
    claims = ["priors_count = 0", "priors_count <= 0", "priors_count < 1, priors_count <= 3, age >= 18"]
    assert len({engine.challenge(0, True, claim).claim.floor for claim in claims}) == 1


def test_a_threshold_of_ones_own_costs_more_than_one_of_the_grid():
    budget = Budget(compas().features, on_grid(compas(), compas().point_of_row(0)))
    assert budget.length([Condition("age", ">=", 40)]) == Length(1, 0)
    assert budget.length([Condition("age", ">=", 41)]) == Length(0, 1)
    assert budget.risk(Length(0, 1)) < budget.risk(Length(1, 0))


def test_the_grid_ignores_outcomes_and_reads_round():
    random = np.random.default_rng(0)
    columns = [random.lognormal(10, 0.5, 3000), random.integers(18, 70, 3000)]
    grids = []
    for _ in range(2):
        dataset = dataset_of(columns, random.random(3000) < 0.5)
        grids.append(on_grid(dataset, dataset.point_of_row(0)))
    assert grids[0] == grids[1]
    incomes = [value for name, _, value in grids[0] if name == "x0"]
    assert len(incomes) == 9
    assert all(income % 500 == 0 for income in incomes)
    assert all(isinstance(value, int) for _, _, value in grids[0])


@pytest.mark.parametrize("rate", [0.5, 0.7, 0.95])
def test_noise_gets_no_verdict(rate):
    verdicts = []
    for seed in range(20):
        random = np.random.default_rng(seed)
        dataset = dataset_of(random.normal(size=(8, 500)), random.random(500) < rate)
        verdicts.append(Engine(dataset, method="certified").challenge(0, True).verdict)
    assert verdicts.count("inconclusive") >= 19


def test_no_claims_make_both_wishes_valid():
    engine = Engine(compas(), method="certified")
    doubts = set()
    for row in range(25):
        case = engine.dataset.case(engine.point(row))
        winners = set()
        for op, name in itertools.product([">=", "<=", "="], ["age", "priors_count"]):
            for wanted in (True, False):
                result = engine.challenge(row, wanted, [[name, op, case[name]]])
                doubts.add(result.doubt)
                if result.verdict != "inconclusive":
                    winners.add(wanted == (result.verdict == "valid"))
        assert len(winners) <= 1
    assert "outweighed" in doubts


def test_a_side_that_wins_with_and_without_the_claim_is_not_outweighed():
    result = Engine(compas(), method="certified").compare(2, True, comparator=0)
    assert result.justification.floor < result.unclaimed.challenge.ratio
    assert (result.verdict, result.unclaimed.verdict) == ("not_valid", "not_valid")


def test_the_commoner_outcome_does_not_win_for_risky_cases():
    random = np.random.default_rng(0)
    columns = random.normal(size=(4, 4000))
    rates = 1 / (1 + np.exp(-columns[0] - columns[1] - 1.2))
    engine = Engine(dataset_of(columns, random.random(4000) < rates), method="certified")
    valid = [row for row in range(120) if engine.challenge(row, True).verdict == "valid"]
    assert len(valid) > 60
    assert rates[valid].min() > 0.5


def test_a_relative_claim_is_certified_too():
    engine = Engine(compas(), method="certified")
    comparator = int(np.flatnonzero(compas().favourable)[5])
    result = engine.compare(0, True, comparator)
    assert result.pairs.cover
    assert 0 < result.claim.floor <= result.challenge.floor < result.challenge.ratio
    assert result.to_json()["unclaimed"] == engine.challenge(0, True).to_json()


def test_held_out_rows_are_not_counted():
    whole = compas()
    held_out = np.arange(len(whole)) % 2 == 0
    split = Dataset(
        whole.features, whole.codes, whole.target, whole.favourable, whole.row_numbers, held_out=held_out
    )
    case = whole.case(whole.point_of_row(0))
    alone = Engine(split.training, method="certified").challenge(case, True)
    assert Engine(split, method="certified").challenge(0, True) == alone


def test_a_claim_on_eighty_own_thresholds_gets_a_floor_and_no_error():
    columns = np.random.default_rng(0).normal(size=(40, 80))
    columns[:, 1] = columns[:, 0]
    dataset = dataset_of(columns, np.ones(80, dtype=bool))
    claim = [[name, "=", value] for name, value in dataset.case(dataset.point_of_row(0)).items()]
    result = Engine(dataset, method="certified").challenge(0, True, claim)
    assert result.claim.cover == 1
    assert math.isfinite(result.challenge.floor)
    assert result.verdict == "inconclusive"


def test_a_table_of_one_constant_feature_has_only_everyone():
    feature = Feature.of_levels("only", ("same",))
    target = Feature.of_levels("y", ("no", "yes"))
    codes = np.zeros((1, 50), dtype=np.int32)
    dataset = Dataset((feature,), codes, target, np.arange(50) > 5, np.arange(1, 51))
    result = Engine(dataset, method="certified").challenge(0, True)
    assert (result.challenge.conditions, result.doubt) == ((), "no_better_than_everyone")


def test_the_papers_results_have_no_floor_and_an_unknown_method_is_refused():
    plain = Engine(compas()).challenge(0, True, "age >= 40").to_json()
    assert list(plain) == ["claim", "challenge", "justification", "verdict", "pairs"]
    assert "floor" not in plain["claim"]
    with pytest.raises(UserError, match='Use "certified" or "paper"'):
        Engine(compas(), method="greedy")


def test_cuts_from_a_sample_still_count_every_row():
    random = np.random.default_rng(0)
    columns = random.normal(size=(2, 3000)).round(2)
    dataset = dataset_of(columns, random.random(3000) < np.where(columns[0] > 0, 0.8, 0.3))
    with patch.object(grid, "_MANY_VALUES", 100), patch.object(grid, "_SAMPLED_ROWS", 100):
        for row in range(4):
            assert_is_the_optimum(dataset, row, [])


def test_tallies_counted_in_threads_give_the_same_optimum(monkeypatch):
    random = np.random.default_rng(1)
    dataset = dataset_of(random.integers(4, size=(6, 400)), random.random(400) < 0.5)
    monkeypatch.setenv("CONTESTLAB_CORES", "3")
    monkeypatch.setattr(counting, "ROWS_FOR_THREADS", 0)
    for row in range(3):
        assert_is_the_optimum(dataset, row, [])
        assert_is_the_optimum(dataset, row, [Condition("x0", "<=", 2 if dataset.codes[0, row] < 3 else 3)])


@pytest.mark.parametrize("shares_in_claim", [(0.2, 0.2), (0.2, 0.8), (0.8, 0.2), (0.8, 0.8), (0, 1), (1, 0)])
def test_either_outcome_may_be_counted_by_subtraction(shares_in_claim):
    random = np.random.default_rng(2)
    columns = random.integers(4, size=(4, 1500))
    favourable = random.random(1500) < np.where(columns[1] + columns[2] > 3, 0.85, 0.3)
    columns[0] = random.random(1500) < np.take(shares_in_claim, favourable)
    row = int(columns[0].argmax())
    assert_is_the_optimum(dataset_of(columns, favourable), row, [Condition("x0", ">=", 1)])


def test_a_claim_never_recounts_the_whole_table_just_to_subtract(monkeypatch):
    random = np.random.default_rng(5)
    rows = np.arange(2000)
    favourable = rows < 100
    columns = np.array([rows % 20, (rows < 90) | (rows >= 1970), random.integers(4, size=2000)])
    dataset = dataset_of(columns, favourable)
    many_values = Feature.of_levels("x0", tuple("abcdefghijklmnopqrst"))
    engine = Engine(replace(dataset, features=(many_values, *dataset.features[1:])), method="certified")
    for row in range(5):  # Each has tallies of its own, and only the latest are kept.
        engine.challenge(row, True)
    sizes = []

    def noting_size(work, places, size):
        sizes.append(size)
        return [work(place) for place in places]

    monkeypatch.setattr(search, "threaded_if_large", noting_size)
    results = [engine.challenge(row, True, "x1 >= 1") for row in (0, 4)]
    assert sizes == [90 + 30, 10 + 30]
    assert [result.claim.count for result in results] == [89, 89]


def test_equal_groups_have_the_same_winner_in_whatever_order_threads_end(monkeypatch):
    random = np.random.default_rng(3)
    telling, half = random.integers(2, size=(2, 2000))
    favourable = random.random(2000) < np.where(telling, 0.9, 0.2)
    dataset = dataset_of(np.array([telling, telling, half, telling]), favourable)
    row = int(np.argmax(telling & half))
    winners = set()
    for order in itertools.permutations(range(4)):

        def in_this_order(work, places, rows, order=order):
            done = {place: work(place) for place in order}
            return [done[place] for place in places]

        monkeypatch.setattr(search, "threaded_if_large", in_this_order)
        result = Engine(dataset, method="certified").challenge(row, True, "x2 >= 1")
        winners.add(result.challenge.conditions)
    assert winners == {(Condition("x3", ">=", 1),)}


def test_a_group_of_more_equal_rows_than_a_narrow_counter_holds():
    random = np.random.default_rng(4)
    columns = random.random((3, 400_000)) < [[0.45], [0.97], [0.97]]
    columns[:, 0] = True
    dataset = dataset_of(columns.astype(int), random.random(400_000) < np.where(columns[1], 0.9, 0.5))
    assert counted(dataset, on_grid(dataset, dataset.point_of_row(0)), True, None)[1] > 2 * 2**16
    assert_is_the_optimum(dataset, 0, [])
    assert_is_the_optimum(dataset, 0, [Condition("x0", ">=", 1)])
