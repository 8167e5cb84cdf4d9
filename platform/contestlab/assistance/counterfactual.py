"""The cheapest change for which the model gives the opposite of the shown decision.

The change is never empty. On a flipped item the model already gives that decision, and "no change
needed" would give the key away. The change is then tiny, which is the honest signal.
"""

import numpy as np

from contestlab.assistance.base import Assistance, Materials, Prepared
from contestlab.blackbox import Counterfactual, counterfactual
from contestlab.tables.feature import Floats


class SmallestChange(Assistance):
    queries_model = True
    reading_rule = "Not justified when the change is a single step in one feature."

    def prepare(self, materials: Materials, row: int, shown: bool) -> Prepared:
        point = materials.dataset.point_of_row(row)
        found = counterfactual(materials.dataset, materials.model, point, not shown, fixed=materials.fixed)
        return describe(materials, point, found)

    def reading(self, materials: Materials, row: int, shown: bool, prepared: Prepared) -> bool | None:
        return bool(prepared["steps"] > 1)


def describe(materials: Materials, point: Floats, found: Counterfactual | None) -> Prepared:
    """`steps` counts the values passed on ordered features, and the categories changed."""
    if found is None:
        return {}
    steps = 0
    for feature, old in zip(materials.dataset.features, point, strict=True):
        if feature.name in found.changes:
            places = np.searchsorted(feature.numbers, [old, feature.number(found.changes[feature.name])])
            steps += int(abs(places[1] - places[0])) if feature.ordered else 1
    return {"changes": found.changes, "cost": found.cost, "exact": found.exact, "steps": steps}
