"""Algorithms 1 and 2 and Equation 2, row by row and as slowly as they are written."""

import math
import operator
from fractions import Fraction

from scipy import stats

COMPARE = {">=": operator.ge, "<=": operator.le, "=": operator.eq}


def ratio(rows):
    return Fraction(sum(outcome for _, outcome in rows), len(rows))


def meeting(rows, place, op, value):
    return [row for row in rows if COMPARE[op](row[0][place], value)]


def pareto_front(rows, case, ordered, least_cover=1):
    candidates = [
        ((place, op, value), kept)
        for place in range(len(case))
        for op in (COMPARE if ordered[place] else ["="])
        for value in sorted({values[place] for values, _ in rows})
        if COMPARE[op](case[place], value)
        and ratio(kept := meeting(rows, place, op, value)) > ratio(rows)
        and len(kept) >= least_cover
    ]
    points = {(len(kept), ratio(kept)) for _, kept in candidates}
    front = {p for p in points if not any(q != p and q[0] >= p[0] and q[1] >= p[1] for q in points)}
    return [(condition, kept) for condition, kept in candidates if (len(kept), ratio(kept)) in front]


def t_squared(kept, rows):
    inside, hits = len(kept), sum(outcome for _, outcome in kept)
    outside, other_hits = len(rows) - inside, sum(outcome for _, outcome in rows) - hits
    a, b = Fraction(hits, inside), Fraction(other_hits, outside)
    pooled = (inside * a * (1 - a) + outside * b * (1 - b)) / (len(rows) - 2)
    return (a - b) ** 2 / (pooled * (Fraction(1, inside) + Fraction(1, outside))) if pooled else math.inf


def search(rows, case, ordered, p_threshold=0.2, least_cover=1):
    """Rows are (values, has the outcome). Returns (conditions, cover, count), or None."""
    if not rows:
        return None
    goal, conditions = (1 + ratio(rows)) / 2, []
    while ratio(rows) < goal:
        if len(rows) < 3 or not (front := pareto_front(rows, case, ordered, least_cover)):
            return None
        condition, kept = max(front, key=lambda candidate: (t_squared(candidate[1], rows), len(candidate[1])))
        if 2 * stats.t.sf(math.sqrt(t_squared(kept, rows)), len(rows) - 2) >= p_threshold:
            return None
        conditions, rows = [*conditions, condition], kept
    return conditions, len(rows), sum(outcome for _, outcome in rows)


def pairs(rows, ops):
    outcomes = [
        x_outcome
        for i, (x, x_outcome) in enumerate(rows)
        for j, (y, y_outcome) in enumerate(rows)
        if i != j and y_outcome and all(COMPARE[op](x[place], y[place]) for place, op in ops.items())
    ]
    return len(outcomes), sum(outcomes)
