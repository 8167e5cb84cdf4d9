"""A large table is searched in blocks. Here small tables are, and must give what their profiles give."""

from dataclasses import replace
from unittest.mock import patch

import numpy as np
import pytest

from contestlab.evidence import Engine, Pairs, Thresholds, blocks, pair_samples, pairs, profiles
from contestlab.evidence.counting import KeyCounter
from contestlab.tables import Feature
from tests.support.datasets import compas, dataset_of


def awkward_table(random):
    """It has ties, a very common value, states, a copied column, many categories and held-out rows."""
    rows = int(random.choice([12, 60, 400]))
    smooth = random.normal(size=rows).round(int(random.integers(1, 4)))
    columns = [
        smooth,
        random.exponential(size=rows).round(2) * (random.random(rows) < 0.5),
        np.concatenate([[-3, 4, 0], random.integers(-3, 20, rows - 3)]),
        random.integers(12, size=rows),
        -smooth,
    ]
    chances = 1 / (1 + np.exp(random.normal() - random.choice([0, 1, 5]) * smooth))
    dataset = dataset_of(columns, random.random(rows) < chances)
    features = list(dataset.features)
    features[2] = replace(features[2], states={-3.0: "never", 4.0: "unclear"})
    features[3] = Feature.of_levels("x3", tuple("abcdefghijkl"[: len(features[3].numbers)]))
    held_out = np.arange(rows) % 5 == 1 if random.random() < 0.3 else None
    return replace(dataset, features=tuple(features), held_out=held_out)


def some_questions(dataset, random):
    for row in random.integers(len(dataset), size=4).tolist():
        point = dataset.point_of_row(row)
        is_typed = random.random() < 0.4
        if is_typed:
            point[:2] += random.choice([0, 0.0005, -100, 100], size=2)
        claim = []
        for feature, number in zip(dataset.features, point, strict=True):
            if random.random() < 0.15:
                op = random.choice([">=", "<=", "="]) if feature.has_order_at(number) else "="
                claim.append([feature.name, str(op), feature.value(number)])
        yield dataset.case(point) if is_typed else row, claim


def answers(engine, questions):
    found = []
    for case, claim in questions:
        found.append(engine.challenge(case, True, claim))
        found += [engine.strongest(case, wanted) for wanted in (False, True)]
    return found


@pytest.mark.parametrize("seed", range(60))
def test_blocks_give_the_same_evidence_as_profiles(seed):
    random = np.random.default_rng(seed)
    dataset = awkward_table(random)
    thresholds = Thresholds(float(random.choice([0.2, 0.9])), 20, int(random.choice([1, 4, 30])))
    questions = list(some_questions(dataset, random))
    expected = answers(Engine(dataset, thresholds), questions)
    with (
        patch.object(profiles, "_MANY_PROFILES", 1),
        patch.object(blocks, "_CUTS", random.choice([2, 5, 15])),
        patch.object(blocks, "_FEW_ROWS", random.choice([0, 20, 1000])),
        patch.object(blocks, "_SHARE_TO_LIST", random.choice([0, 0.15, 1])),
    ):
        assert profiles.has_many_profiles(dataset.training)
        assert answers(Engine(dataset, thresholds), questions) == expected


@pytest.mark.parametrize("method", ["paper", "certified"])
@pytest.mark.parametrize("cores", ["1", "3"])
def test_a_relative_claim_is_the_same_when_it_is_counted_in_threads(cores, method, monkeypatch):
    random = np.random.default_rng(0)
    columns = random.normal(size=(4, 500)).round(2)
    dataset = dataset_of(columns, columns[0] + random.logistic(size=500) > 0)
    comparators = np.flatnonzero(dataset.favourable)[-5:].tolist()

    def comparisons():
        engine = Engine(dataset, method=method)
        return [engine.compare(row, True, comparator) for row, comparator in enumerate(comparators)]

    expected = comparisons()
    monkeypatch.setenv("CONTESTLAB_CORES", cores)
    monkeypatch.setattr(profiles, "_MANY_PROFILES", 1)
    monkeypatch.setattr(blocks, "_FEW_ROWS", 0)
    for module in ("blocks", "engine", "counting"):
        monkeypatch.setattr(f"contestlab.evidence.{module}.ROWS_FOR_THREADS", 0)
    assert comparisons() == expected


def test_only_many_different_rows_are_searched_in_blocks():
    columns = np.random.default_rng(0).normal(size=(2, 30_000))
    assert profiles.has_many_profiles(dataset_of(columns, columns[0] > 0))
    assert not profiles.has_many_profiles(dataset_of(columns.round(), columns[0] > 0))
    assert not profiles.has_many_profiles(compas())


@pytest.mark.parametrize("method", ["paper", "certified"])
def test_preparing_an_engine_changes_no_answer(method):
    random = np.random.default_rng(0)
    columns = random.normal(size=(3, 20_000))
    dataset = dataset_of(columns, random.normal(columns[0]) > 0)
    comparator = int(np.flatnonzero(dataset.favourable)[-1])
    prepared = Engine(dataset, method=method)
    prepared.prepare()
    assert prepared.compare(0, True, comparator) == Engine(dataset, method=method).compare(
        0, True, comparator
    )


def test_an_estimate_counts_exactly_the_seeded_pairs():
    columns = np.random.default_rng(1).normal(size=(2, 20_000))
    dataset = dataset_of(columns, columns.sum(axis=0) > 1)
    wanted_rows = np.flatnonzero(dataset.favourable)
    random = np.random.default_rng(0)
    xs = random.integers(len(dataset), size=pair_samples._SAMPLED_PAIRS)
    ys = random.choice(wanted_rows, pair_samples._SAMPLED_PAIRS)
    met = (xs != ys) & (columns[0, xs] >= columns[0, ys]) & (columns[1, xs] <= columns[1, ys])
    scale = len(dataset) * len(wanted_rows) / len(xs)
    expected = Pairs(round(met.sum() * scale), round(dataset.favourable[xs[met]].sum() * scale), exact=False)
    assert Engine(dataset).pairs({"x0": ">=", "x1": "<="}, True) == expected
    assert pairs.count_pairs(dataset.codes, dataset.favourable, ((0, ">="), (1, "<="))) == expected


def test_no_pairs_is_an_exact_count_even_in_a_large_table():
    columns = np.random.default_rng(1).normal(size=(2, 20_000))
    is_rare = np.arange(20_000) < 3
    engine = Engine(replace(dataset_of(columns, is_rare), held_out=is_rare))
    engine.prepare()
    assert engine.pairs({"x0": ">=", "x1": "<="}, True) == Pairs(0, 0, exact=True)


def test_a_counter_counts_the_keys_last_written():
    random = np.random.default_rng(0)
    counter = KeyCounter([70, 0, 30])
    for size in (5, 5, 40, 1):
        keys = random.integers(size, size=100)
        counter.keys[:] = keys
        expected = [np.bincount(part, minlength=size) for part in np.split(keys, [70, 70])]
        assert np.array_equal(counter.count(size), expected)
        assert np.array_equal(counter.keys, keys)


@pytest.mark.parametrize("repeats", [2**16 - 1, 2**16, 2**16 + 1, 3 * 2**16])
def test_a_counter_counts_a_very_common_key(repeats):
    counter = KeyCounter([3, repeats])
    evenly = np.arange(3 + repeats) % 5
    for keys in (evenly, np.full(3 + repeats, 2), evenly):
        counter.keys[:] = keys
        expected = [np.bincount(part, minlength=5) for part in np.split(keys, [3])]
        assert np.array_equal(counter.count(5), expected)
