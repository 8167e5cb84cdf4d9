"""A proved rule for when the model gives the opposite of the shown decision.

A rule for the shown decision can't work: on a flipped item, no true one covers the case. So every
item gets the same kind of rule, grown from its counterfactual, which the case does not meet. On a
flipped item the proved rule may cover the case; it is then narrowed to leave the case out, and a
part of a proved rule is still true. As with the counterfactual, the signal is how narrowly it misses.
"""

from contestlab.assistance.base import Materials, Prepared
from contestlab.assistance.counterfactual import SmallestChange
from contestlab.tables import Condition
from contestlab.tables.conditions import find_feature, merge, satisfies


class Rule(SmallestChange):
    reading_rule = "Not justified when the case misses the rule by a single step in one feature."

    def prepare(self, materials: Materials, row: int, shown: bool) -> Prepared:
        if not (change := super().prepare(materials, row, shown)):
            return {}
        dataset, features = materials.dataset, materials.dataset.features
        point, witness = dataset.point_of_row(row), dataset.point(materials.case(row) | change["changes"])
        explanation = materials.explain(witness, must_prove=True)
        rule = list(explanation.conditions)
        if satisfies(features, point, rule):
            name, value = next(iter(change["changes"].items()))
            place = find_feature(features, name)
            higher = witness[place] > point[place]
            rule.append(
                Condition(name, "=" if not features[place].ordered else ">=" if higher else "<=", value)
            )
        rule = merge(features, rule)
        missed = sorted({c.feature for c in rule if not satisfies(features, point, [c])})
        exact = change["exact"] and not explanation.narrowed
        return {"conditions": rule, "missed": missed, "steps": change["steps"], "exact": exact}
