"""All the changes that one case may undergo, and what each costs."""

from collections.abc import Collection, Mapping

import numpy as np

from contestlab.blackbox.choices import Clash, Options
from contestlab.blackbox.moves.clashes import RuledOut, ruled_out
from contestlab.blackbox.moves.limits import Limits, check_limits, targets
from contestlab.blackbox.scaling import scaling_of
from contestlab.errors import prefixed
from contestlab.tables import Dataset
from contestlab.tables.conditions import find_feature
from contestlab.tables.feature import Bools, Floats, Value


class Space:
    """The points that a case may be changed into: one option of each feature, in no ruled-out combination."""

    def __init__(
        self, dataset: Dataset, point: Floats, fixed: Collection[str], limits: Mapping[str, Limits]
    ) -> None:
        self.dataset = dataset
        self.point = point
        self._limits = _by_place(dataset, limits)
        fixed_places = _fixed_places(dataset, fixed)
        self.options = [self._options(place, is_fixed=place in fixed_places) for place in range(len(point))]
        self._ruled_out = [self._but_the_cases_own(pair) for pair in ruled_out(dataset)]

    def costs(self, place: int, numbers: Floats) -> Floats:
        """Return what it costs to change one feature of the case to each of `numbers`."""
        own = self.point[place]
        if self.dataset.features[place].ordered:
            distances = np.abs(numbers - own) / scaling_of(self.dataset).deviations[place]
        else:
            distances = np.where(numbers == own, 0.0, 1.0)
        costs: Floats = self._limits[place].weight * distances
        return costs

    def total_costs(self, points: Floats) -> Floats:
        """Return what it costs to change the case into each of `points`."""
        totals: Floats = np.sum([self.costs(*column) for column in enumerate(points.T)], axis=0)
        return totals

    def cost(self, point: Floats) -> float:
        """Return what it costs to change the case into one point."""
        return float(self.total_costs(point[np.newaxis])[0])

    def possible(self, points: Floats) -> Floats:
        """Return those of `points` that hold no combination which the table rules out."""
        is_possible: Bools = np.ones(len(points), dtype=bool)
        for one, other, cells in self._ruled_out:
            is_possible &= ~cells[one.of(points[:, one.place]), other.of(points[:, other.place])]
        return points.compress(is_possible, axis=0)

    def clashes(self) -> list[Clash]:
        """Return the ruled-out combinations among the options, in the form that a solver takes."""
        clashes = []
        for one, other, cells in self._ruled_out:
            numbers = self.options[one.place].numbers
            other_numbers = self.options[other.place].numbers
            groups = one.of(numbers)
            other_groups = other.of(other_numbers)
            for group in np.unique(groups):
                clashing = other_numbers[cells[group, other_groups]]
                if len(clashing) > 0:
                    clashes.append(Clash(one.place, numbers[groups == group], other.place, clashing))
        return clashes

    def closest_options(self, points: Floats) -> Floats:
        """Replace each number of the points by the closest option. A forbidden category is undone."""
        closest = points.copy()
        for place, feature in enumerate(self.dataset.features):
            numbers = np.sort(self.options[place].numbers)
            column = points[:, place]
            if feature.ordered:
                halfway = (numbers[1:] + numbers[:-1]) / 2
                closest[:, place] = numbers[np.searchsorted(halfway, column)]
                closest[feature.is_state(column), place] = self.point[place]
            else:
                closest[~np.isin(column, numbers), place] = self.point[place]
        return closest

    def changes(self, changed: Floats) -> dict[str, Value]:
        """Return the new value of each feature on which a point differs from the case."""
        cells = zip(self.dataset.features, self.point, changed, strict=True)
        return {feature.name: feature.value(new) for feature, old, new in cells if new != old}

    def steps(self, changed: Floats) -> int:
        """Count a step for each option reached or passed on an ordered feature, and for each new category."""
        steps = 0
        for place in np.flatnonzero(changed != self.point):
            if self.dataset.features[place].ordered:
                low, high = sorted([self.point[place], changed[place]])
                others = self.options[place].numbers[1:]
                steps += int(np.count_nonzero((others >= low) & (others <= high)))
            else:
                steps += 1
        return steps

    def _options(self, place: int, *, is_fixed: bool) -> Options:
        own = self.point[place]
        others = np.empty(0) if is_fixed else targets(self.dataset, place, own, self._limits[place])
        is_missing_code = np.isin(others, self.dataset.features[place].missing_codes)
        numbers = np.concatenate([[own], others[~is_missing_code]])
        costs = self.costs(place, numbers)
        order = np.argsort(costs, kind="stable")
        return Options(numbers[order], costs[order])

    def _but_the_cases_own(self, pair: RuledOut) -> RuledOut:
        """A case that already has a ruled-out combination may keep it."""
        one, other, cells = pair
        cells = cells.copy()
        cells[one.of(self.point[[one.place]]), other.of(self.point[[other.place]])] = False
        return RuledOut(one, other, cells)


def _fixed_places(dataset: Dataset, fixed: Collection[str]) -> set[int]:
    """A misspelt name is refused, or its feature would quietly be free to change."""
    names = [fixed] if isinstance(fixed, str) else fixed
    with prefixed("fixed: "):
        return {find_feature(dataset.features, name) for name in names}


def _by_place(dataset: Dataset, limits: Mapping[str, Limits]) -> list[Limits]:
    by_place = [Limits()] * len(dataset.features)
    for name, given in limits.items():
        place = find_feature(dataset.features, name)
        with prefixed(f"{name}."):
            check_limits(dataset, place, given)
        by_place[place] = given
    return by_place
