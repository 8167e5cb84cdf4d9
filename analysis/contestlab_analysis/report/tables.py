"""The report's tables. One whose columns are absent from the answers is left out."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, replace
from typing import Any

from scipy.special import expit

from contestlab_analysis.comparisons import Comparison
from contestlab_analysis.estimates import item_difficulty
from contestlab_analysis.gee import GeeFit
from contestlab_analysis.mixed import MixedFit
from contestlab_analysis.report.table import Table
from contestlab_analysis.results import Analysis
from contestlab_analysis.words import MISSING, number, out_of, p_equals, p_value, percent, points, span

_CLUSTERED = "Intervals are clustered by participant."


def build_tables(found: Analysis) -> dict[str, Table]:
    tables = {
        "table1": _table1(found),
        "intervals": _intervals(found),
        "tests": _tests(found),
        **_all_comparisons(found),
        "detection": _detection(found),
        "confidence": _confidence(found),
        "tracking": _tracking(found),
        "timing": _timing(found),
        "use": _use(found),
        "switching": _switching(found),
        "gee": _gee(found),
        "mixed": _mixed(found),
        "items": _items(found),
        "flow": _flow(found),
        "exclusions": _exclusions(found),
        "comments": _comments(found),
    }
    return {
        name: replace(table, simulated=found.simulated)
        for name, table in tables.items()
        if table and table.shown
    }


def _flat(record: Mapping[str, Any]) -> dict[str, Any]:
    """An interval becomes two columns. Nested results have tables of their own."""
    flat: dict[str, Any] = {}
    for key, value in record.items():
        if key.endswith(("ci", "quartiles")):
            flat[f"{key}_low"], flat[f"{key}_high"] = value or (None, None)
        else:
            flat[key] = " + ".join(value) if isinstance(value, tuple) else value
    return flat


def _by_condition(
    found: Analysis, part: str, title: str, note: str, show: Callable[[Any], dict[str, str]]
) -> Table:
    parts = {name: value for name, summary in found.conditions.items() if (value := getattr(summary, part))}
    shown = [{"Condition": name, **show(value)} for name, value in parts.items()]
    return Table(
        title, shown, [_flat({"condition": name, **asdict(value)}) for name, value in parts.items()], note
    )


def _summaries(found: Analysis, *keys: str) -> list[dict[str, Any]]:
    return [
        _flat({"condition": name, **{key: getattr(summary, key) for key in keys}})
        for name, summary in found.conditions.items()
    ]


def _table1(found: Analysis) -> Table:
    shown = [
        {
            "Condition": name,
            "Tasks": f"{one.n:,}",
            "Accuracy": percent(one.accuracy),
            "95% interval": span(one.cluster_ci, percent) + ("*" if one.ci_method == "wilson" else ""),
            **({"Mean confidence": number(one.confidence_mean, 1)} if "confidence" in found.trials else {}),
            "t interval": span(one.t_ci, percent),
        }
        for name, one in found.conditions.items()
    ]
    note = "The 95% interval is clustered by participant. The t interval treats answers as independent."
    if any(one.ci_method == "wilson" for one in found.conditions.values()):
        note += " * Wilson's interval, as the clustered one is undefined."
    keys = ("n", "participants", "correct", "accuracy", "cluster_ci", "ci_method", "t_ci", "confidence_mean")
    return Table("Table 1. Accuracy by condition", shown, _summaries(found, *keys), note)


def _intervals(found: Analysis) -> Table:
    def fine(share: float) -> str:
        return percent(share, 1)

    shown = [
        {
            "Condition": name,
            "People": f"{one.participants:,}",
            "Right": out_of(one.correct, one.n),
            "Clustered": span(one.cluster_ci, fine) if one.ci_method == "clustered" else MISSING,
            "Wilson": span(one.wilson_ci, fine),
            "Student's t": span(one.t_ci, fine),
        }
        for name, one in found.conditions.items()
    ]
    records = _summaries(
        found, "participants", "n", "correct", "cluster_ci", "ci_method", "wilson_ci", "t_ci"
    )
    note = "Only the clustered interval allows for one person's answers being alike."
    return Table("Three 95% intervals for accuracy", shown, records, note)


def _tests(found: Analysis) -> Table:
    rows = [
        (test, "analysed", found.planned and test is found.primary) for test in found.randomisation.values()
    ] + ([(found.without_exclusions, "with no exclusions", False)] if found.without_exclusions else [])
    shown = [
        {
            "Outcome": test.outcome.capitalize() + ("" if who == "analysed" else f", {who}"),
            "p": p_value(test.p),
            "Status": "planned" if planned else "exploratory",
            "Shuffles": f"{test.permutations:,}",
        }
        for test, who, planned in rows
    ]
    records = [{**asdict(test), "people": who, "planned": planned} for test, who, planned in rows]
    note = f"Conditions were shuffled {rows[0][0].shuffled}, with seed {rows[0][0].seed}." if rows else ""
    return Table("Does the condition matter? Randomisation tests", shown, records, note)


def comparison_groups(found: Analysis) -> dict[str, list[Comparison]]:
    """Each family, by its table's name."""
    groups: dict[str, list[Comparison]] = {}
    for one in found.differences:
        groups.setdefault(f"differences_{one.outcome}", []).append(one)
    for one in found.contrasts:
        sides = (one.name, one.conditions, one.against)
        in_plan = any(sides == (c.name, c.conditions, c.against) for c in found.plan.contrasts)
        groups.setdefault(f"{'contrasts' if in_plan else 'added_contrasts'}_{one.outcome}", []).append(one)
    return groups


def _all_comparisons(found: Analysis) -> dict[str, Table]:
    tables = {}
    for name, family in comparison_groups(found).items():
        simple, outcome = name.startswith("differences"), family[0].outcome
        title = f"Differences in {outcome} from {found.reference}" if simple else f"Contrasts in {outcome}"
        labels = [one.conditions[0] if simple else one.name for one in family]
        sides = [f"{c.name}: {', '.join(c.conditions)} against {', '.join(c.against)}. " for c in family]
        tables[name] = _comparisons(title, labels, family, "" if simple else "".join(sides), found.plan.alpha)
        if any(one.equivalence for one in family):
            tables[name.replace("accuracy", "equivalence")] = _equivalence(
                title, labels, family, found.plan.alpha
            )
    return tables


def _comparisons(
    title: str, labels: list[str], family: Sequence[Comparison], sides: str, alpha: float
) -> Table:
    accuracy = family[0].outcome == "accuracy"
    show = points if accuracy else lambda value: number(value, signed=True)
    shown = [
        {
            "Contrast" if sides else "Condition": label,
            "Difference": show(one.difference),
            "95% interval": span(one.ci, show),
            "p": p_value(one.p),
            "Holm p": p_value(one.p_holm),
            "Reading": one.reading(alpha),
        }
        for label, one in zip(labels, family, strict=True)
    ]
    records = [_flat({k: v for k, v in asdict(one).items() if k != "equivalence"}) for one in family]
    note = (
        f"{sides}In {'percentage' if accuracy else 'scale'} points. {_CLUSTERED} Holm's correction covers this "
        "table's p-values, not its intervals. Inconclusive does not mean that there is no effect."
    )
    return Table(title, shown, records, note)


def _equivalence(title: str, labels: list[str], family: Sequence[Comparison], alpha: float) -> Table:
    rows = [(label, one.equivalence) for label, one in zip(labels, family, strict=True) if one.equivalence]
    shown = [
        {
            "Comparison": label,
            f"{100 * (1 - 2 * alpha):g}% interval": span(test.ci, points),
            "p": p_value(test.p),
            "Within the margin": "yes" if test.equivalent else "not shown",
        }
        for label, test in rows
    ]
    note = (
        f"Two one-sided tests of whether the true difference lies within ±{100 * rows[0][1].margin:g} percentage "
        "points, each comparison taken alone."
    )
    records = [_flat({"comparison": label, **asdict(test)}) for label, test in rows]
    return Table(f"Equivalence: {title[0].lower()}{title[1:]}", shown, records, note)


def _detection(found: Analysis) -> Table:
    note = (
        "A hit is calling a flipped decision unjustified; a false alarm is saying so of an unflipped one. d′ is the "
        "ability to tell them apart (0 is none). A criterion below 0 is general suspicion, above 0 general trust. "
        "Brackets hold 95% intervals, clustered by participant."
    )
    return _by_condition(
        found,
        "detection",
        "Detection or suspicion?",
        note,
        lambda one: {
            "Hits": out_of(one.hits, one.flipped),
            "False alarms": out_of(one.false_alarms, one.unflipped),
            "d′": f"{number(one.d_prime)} ({span(one.d_prime_ci)})",
            "Criterion": f"{number(one.criterion)} ({span(one.criterion_ci)})",
        },
    )


def _confidence(found: Analysis) -> Table:
    rated = {name: one for name, one in found.conditions.items() if one.confidence_counts}
    shown = [
        {"Condition": name, "Mean": number(one.confidence_mean), "95% interval": span(one.confidence_ci)}
        | {level: f"{n:,}" for level, n in one.confidence_counts.items()}
        for name, one in rated.items()
    ]
    records = [
        _flat({"condition": name, "mean": one.confidence_mean, "ci": one.confidence_ci})
        | {f"n_{level}": n for level, n in one.confidence_counts.items()}
        for name, one in rated.items()
    ]
    return Table(
        "Confidence", shown, records, f"The last columns count the answers at each level. {_CLUSTERED}"
    )


def _tracking(found: Analysis) -> Table:
    note = f"AUC is the chance that a right answer has higher confidence than a wrong one; 0.5 is none. {_CLUSTERED}"
    return _by_condition(
        found,
        "tracking",
        "Does confidence track being right?",
        note,
        lambda one: {
            "When right": number(one.when_right),
            "When wrong": number(one.when_wrong),
            "Gap": number(one.gap, signed=True),
            "95% interval": span(one.gap_ci),
            "AUC": number(one.auc),
        },
    )


def _timing(found: Analysis) -> Table:
    return _by_condition(
        found,
        "timing",
        "Seconds on a task",
        "",
        lambda one: {
            "Median": number(one.median_seconds, 1),
            "Middle half": span(one.quartiles, lambda seconds: number(seconds, 1)),
        },
    )


def _use(found: Analysis) -> Table:
    return _by_condition(
        found,
        "use",
        "Use of interactive assistance",
        "",
        lambda one: {
            "Tasks with a claim": out_of(one.with_a_claim, one.tasks),
            "Claims a task": number(one.mean_claims),
        },
    )


def _switching(found: Analysis) -> Table:
    first = (
        "the one given before the assistance"
        if "initial_correct" in found.trials
        else f"the same person's answer to the same case in {found.reference}"
    )
    return _by_condition(
        found,
        "switching",
        "Changes of answer",
        f"The first answer is {first}.",
        lambda one: {
            "Wrong at first, then right": out_of(one.to_right, one.wrong_at_first),
            "Right at first, then wrong": out_of(one.to_wrong, one.right_at_first),
        },
    )


def _model(title: str, fit: GeeFit | MixedFit, note: str) -> Table:
    def odds(log_odds: float) -> str:
        return number(expit(log_odds) / expit(-log_odds)) if log_odds < 9 else "> 8,000"

    shown = [
        {
            "Condition": name,
            "Log odds ratio": number(coef, signed=True),
            "SE": number(fit.se[name]),
            "Odds ratio": odds(coef),
            "95% interval": span((coef - 1.959964 * fit.se[name], coef + 1.959964 * fit.se[name]), odds),
        }
        for name, coef in fit.coef.items()
    ]
    return Table(
        title,
        shown,
        [{"condition": name, "coef": fit.coef[name], "se": fit.se[name]} for name in fit.coef],
        note,
    )


def chi_squared(fit: GeeFit | MixedFit) -> str:
    return f"χ²({fit.df}) = {number(fit.chi2)}" + ("" if fit.p is None else f", {p_equals(fit.p)}")


def _gee(found: Analysis) -> Table | None:
    if (fit := found.gee) is None:
        return None
    note = f"Wald {chi_squared(fit)}. Exchangeable correlation within a participant: {number(fit.correlation, 3)}."
    caution = " With this few people, the test rejects too often." if fit.few_people else ""
    return _model(f"Logistic GEE, against {found.reference}", fit, note + caution)


def _mixed(found: Analysis) -> Table | None:
    if (fit := found.mixed) is None:
        return None
    spread = ", ".join(f"{name} {number(sd)}" for name, sd in fit.sd.items())
    note = f"Likelihood-ratio {chi_squared(fit)}. Standard deviations of the intercepts: {spread}."
    return _model(f"Logistic mixed model, against {found.reference}", fit, note)


def _items(found: Analysis) -> Table:
    records = [
        {str(k): v for k, v in row.items()} for row in item_difficulty(found.trials).to_dict("records")
    ]
    states = ("unflipped", "flipped") if "flipped" in found.trials else ()
    shown = [
        {"Case": row["item"], "Right": out_of(row["correct"], row["n"])}
        | {f"When {state}": out_of(row[f"{state}_correct"], row[f"{state}_n"]) for state in states}
        for row in records
    ]
    return Table(
        "Cases, hardest first", shown, records, "A case that most people get wrong may have a doubtful key."
    )


def _flow(found: Analysis) -> Table:
    flow = found.flow
    steps = [("Entered", flow.entered), *flow.left_out.items(), ("Analysed", flow.analysed)]
    shown = [{"Step": step, "People": f"{n:,}"} for step, n in steps]
    return Table("Participant flow", shown, [{"step": step, "people": n} for step, n in steps])


def _exclusions(found: Analysis) -> Table:
    shown = [
        {
            "Participant": one.participant,
            "Answers": f"{one.answers:,}",
            "Reason": f"{one.reason}: {one.detail}" if one.detail else one.reason,
        }
        for one in found.flow.exclusions
    ]
    note = "Each person is listed under the first rule that applies. The researcher's own exclusions are not planned."
    return Table("Who was left out, and why", shown, [asdict(one) for one in found.flow.exclusions], note)


def _comments(found: Analysis) -> Table | None:
    if "comment" not in found.trials:
        return None
    said = found.trials[found.trials["comment"].notna()].sort_values(["condition", "row"])
    columns = [name for name in ("participant", "condition", "item", "correct", "comment") if name in said]
    records = [
        {str(k): v for k, v in row.items()}
        for row in said[columns].astype({"correct": int}).to_dict("records")
    ]
    shown = [
        {
            "Participant": row["participant"],
            "Condition": row["condition"],
            "Answer": "right" if row["correct"] else "wrong",
            "Comment": row["comment"],
        }
        for row in records
    ]
    return Table("Comments", shown, records)
