"""The rows that are read from the tallies for each group, against counting that group's rows directly."""

import itertools
from unittest.mock import patch

import numpy as np
import pytest

from contestlab.evidence.certified import grid, tallies
from contestlab.evidence.certified import groups as groups_module
from contestlab.evidence.certified.groups import GroupReader
from tests.support.datasets import dataset_of

ROWS = 300


def table_of_unequal_axes(random):
    """Its features have from one band to five, in a random order."""
    columns = [random.integers(values, size=ROWS) for values in random.permutation([1, 2, 2, 3, 4, 5])]
    return dataset_of(np.array(columns), random.random(ROWS) < 0.4)


def count(dataset, axes, met, largest_pack):
    with patch.object(tallies, "_SMALLEST_PACK", largest_pack):
        counter = tallies.TallyCounter(axes, [met & ~dataset.favourable, met & dataset.favourable])
    return [counter.count(place) for place in range(len(axes))]


def read(axes, point, counted):
    """Return each group's conditions with its rows by outcome, and the conditions that the case meets."""
    options = [axis.options(number) for axis, number in zip(axes, point, strict=True)]
    reader = GroupReader(axes, options, left_out=np.zeros(2, dtype=np.float32))
    rows = {}
    for place, tally in enumerate(counted):
        for groups in reader.starting_on(place, tally):
            for group, by_outcome in enumerate(groups.rows.T.tolist()):
                assert len(groups.conditions(group)) == groups.added
                assert groups.covers[group] == sum(by_outcome)
                rows[frozenset(groups.conditions(group))] = by_outcome
    return rows, [option.condition for on_axis in options for option in on_axis]


@pytest.mark.parametrize("by_subtraction", [False, True])
@pytest.mark.parametrize("largest_pack", [1, 6, 20, 128])
def test_every_group_has_the_rows_that_meet_it(largest_pack, by_subtraction, monkeypatch):
    monkeypatch.setattr(groups_module, "_TAILS_AT_ONCE", 7)
    random = np.random.default_rng(largest_pack)
    dataset = table_of_unequal_axes(random)
    point = dataset.point_of_row(0)
    axes = grid.Grid(dataset).axes(point)
    met = random.random(ROWS) < 0.7
    counted = count(dataset, axes, met, largest_pack)
    if by_subtraction:  # The two sides are packed differently, as they are when their sizes differ.
        everyone = count(dataset, axes, met | ~met, 128)
        counted = map(np.subtract, everyone, count(dataset, axes, ~met, largest_pack))

    rows, conditions = read(axes, point, counted)

    for group, by_outcome in rows.items():
        inside = met & dataset.meeting(group)
        assert by_outcome == [np.sum(inside & ~dataset.favourable), np.sum(inside & dataset.favourable)]
    for size in (1, 2, 3):
        for group in itertools.combinations(conditions, size):
            repeats_a_side = len({(condition.feature, condition.op) for condition in group}) < size
            assert repeats_a_side or frozenset(group) in rows


def test_the_size_of_the_tallies_is_known_beforehand():
    dataset = table_of_unequal_axes(np.random.default_rng(0))
    axes = grid.Grid(dataset).axes(dataset.point_of_row(0))
    counted = count(dataset, axes, dataset.favourable, 20)
    assert tallies.tally_cells(axes) == sum(tally.size for tally in counted)
