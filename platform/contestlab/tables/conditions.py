"""Conditions on features: the parts of claims, evidence and rules."""

import math
from collections.abc import Iterable, Sequence
from typing import Literal, NamedTuple

from contestlab.errors import UserError, suggest
from contestlab.tables.feature import Feature, Floats, Value

Op = Literal[">=", "<=", "="]
OPS: tuple[Op, ...] = (">=", "<=", "=")


class Condition(NamedTuple):
    """`feature op value`. In JSON it is a list of three."""

    feature: str
    op: Op
    value: Value

    def __str__(self) -> str:
        return f"{self.feature} {self.op} {self.value}"


def find_feature(features: Sequence[Feature], name: object) -> int:
    """A feature's place, by its name in any letter case."""
    names = [feature.name for feature in features]
    if name in names:
        return names.index(str(name))
    folded = [known.casefold() for known in names]
    if (typed := str(name).strip().casefold()) in folded:
        return folded.index(typed)
    raise UserError(f'There is no feature "{name}". {suggest(name, names)}')


def bounds(features: Sequence[Feature], conditions: Iterable[Condition]) -> dict[int, tuple[float, float]]:
    """The lowest and highest number that the conditions allow, for each feature that they name."""
    allowed: dict[int, tuple[float, float]] = {}
    for name, op, value in conditions:
        place = find_feature(features, name)
        number = features[place].number(value)
        low, high = allowed.get(place, (-math.inf, math.inf))
        allowed[place] = (low if op == "<=" else max(low, number), high if op == ">=" else min(high, number))
    return allowed


def satisfies(features: Sequence[Feature], point: Floats, conditions: Iterable[Condition]) -> bool:
    return all(low <= point[place] <= high for place, (low, high) in bounds(features, conditions).items())


def merge(features: Sequence[Feature], conditions: Iterable[Condition]) -> list[Condition]:
    """The same conjunction in column order, without repeated or always-true conditions."""
    merged = []
    for place, (low, high) in sorted(bounds(features, conditions).items()):
        feature = features[place]
        if low == high:
            if len(feature.numbers) > 1 or low != feature.numbers[0]:
                merged.append(Condition(feature.name, "=", feature.value(low)))
            continue
        if low > feature.numbers[0]:
            merged.append(Condition(feature.name, ">=", feature.value(low)))
        if high < feature.numbers[-1]:
            merged.append(Condition(feature.name, "<=", feature.value(high)))
    return merged
