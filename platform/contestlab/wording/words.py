"""A study's features, conditions and evidence in plain words."""

import math
from collections.abc import Iterable, Mapping
from functools import cached_property, lru_cache

import numpy as np

from contestlab.tables import Condition, Dataset
from contestlab.tables.conditions import bounds, merge
from contestlab.tables.feature import Value, plain_number
from contestlab.wording.language import Language
from contestlab.wording.terms import FeatureTerms, OutcomeTerms

Conditions = Iterable[Iterable[Value]]
"""Conditions, or the lists of three that they become in JSON."""


class Words:
    def __init__(
        self,
        language: Language,
        dataset: Dataset,
        features: Mapping[str, FeatureTerms],
        outcomes: OutcomeTerms,
        *,
        past_decisions: bool = False,
    ) -> None:
        self.language, self._dataset, self._outcomes = language, dataset, outcomes
        self._features = {feature.name: feature for feature in dataset.features}
        self._terms = {name: features.get(name, FeatureTerms()) for name in self._features}
        self._past_decisions = past_decisions
        self.value = lru_cache(4096)(self._value)

    def label(self, name: str) -> str:
        return self.language.text(self._terms[name].label) or capitalised(name.replace("_", " "))

    @cached_property
    def descriptions(self) -> dict[str, str]:
        """For the features that have one."""
        texts = {name: self.language.text(terms.description) for name, terms in self._terms.items()}
        return {name: text for name, text in texts.items() if text}

    def _value(self, name: str, value: Value) -> str:
        terms = self._terms[name]
        if isinstance(value, str):
            return self.language.text(terms.value_names.get(value, value))
        return f"{self._number(name, value)} {self.language.counted(terms.unit, value)}".strip()

    def decision(self, favourable: bool) -> str:
        text = self._outcomes.favourable_decision if favourable else self._outcomes.unfavourable_decision
        return self.language.text(text) or self._dataset.target.levels[favourable]

    def subject(self, n: int = 2) -> str:
        return self.language.counted(self._outcomes.subject, n)

    def outcome(self, favourable: bool, n: int = 1) -> str:
        """What `n` people with this outcome did, such as "did not reoffend"."""
        ngettext, decision = self.language.ngettext, self.decision(favourable)
        if self._past_decisions:
            return ngettext(
                "was given the decision “{name}”", "were given the decision “{name}”", n, name=decision
            )
        text = self._outcomes.favourable_outcome if favourable else self._outcomes.unfavourable_outcome
        return self.language.counted(text, n) or ngettext(
            "had the outcome “{name}”", "had the outcome “{name}”", n, name=decision
        )

    def evidence(self, conditions: Conditions, cover: int, count: int, favourable: bool) -> str:
        _, number = self.language.gettext, self.language.number
        group = self.group(conditions) or _("in the past records")
        if not cover:
            return _("The past records hold no other {people} {group}.", people=self.subject(), group=group)
        return _(
            "Of {cover} {people} {group}, {count} {outcome}.",
            cover=number(cover),
            people=self.subject(cover),
            group=group,
            count=number(count),
            outcome=self.outcome(favourable, count),
        )

    def group(self, conditions: Conditions) -> str:
        """Such as "aged 39 or more with at most 2 prior offences"."""
        by_opening: dict[str, list[str]] = {}
        for name, low, high in self.ranges(conditions):
            opening, _, rest = self._phrase(name, low, high).partition(" ")
            by_opening.setdefault(opening, []).append(rest)
        parts = [f"{opening} {self.language.join(rests)}".strip() for opening, rests in by_opening.items()]
        return (" " if len(parts) == 2 and parts[1].startswith("with ") else ", ").join(parts)

    def ranges(self, conditions: Conditions) -> list[tuple[str, float, float]]:
        """Each feature's lowest and highest allowed number, merged, without always-true conditions."""
        features = self._dataset.features
        merged = merge(features, map(Condition._make, conditions))
        return [(features[place].name, low, high) for place, (low, high) in bounds(features, merged).items()]

    def span(self, name: str, low: float, high: float) -> str:
        """A range beside its feature's label, such as "39 years or more"."""
        _, feature = self.language.gettext, self._features[name]
        if low == high or (math.isinf(low) and high == feature.numbers[0]):
            return self.value(name, feature.value(high))
        if math.isinf(high):
            return _("{value} or more", value=self.value(name, feature.value(low)))
        if math.isinf(low):
            return _("{value} or less", value=self.value(name, feature.value(high)))
        first = self.value(name, feature.value(low)) if feature.levels else self._number(name, low)
        return _("{low} to {high}", low=first, high=self.value(name, feature.value(high)))

    @cached_property
    def typical(self) -> dict[str, str]:
        """For each feature, a short sentence on what is usual."""
        _, rows, typical = self.language.gettext, len(self._dataset), {}
        for feature, codes in zip(self._dataset.features, self._dataset.codes, strict=True):
            counts = np.bincount(codes)
            low, high = np.searchsorted(counts.cumsum(), [rows / 4, 3 * rows / 4])
            if feature.kind != "numeric":
                low = high = counts.argmax()
            typical[feature.name] = _(
                "Typical: {values} ({share} of cases)",
                values=self.span(feature.name, feature.numbers[low], feature.numbers[high]),
                share=self.language.percent(int(counts[low : high + 1].sum()), rows),
            )
        return typical

    def _number(self, name: str, number: float) -> str:
        """Four-digit numbers may be years, so only longer ones are grouped."""
        return self.language.number(plain_number(number), grouped=self._features[name].numbers[-1] >= 10_000)

    def _phrase(self, name: str, low: float, high: float) -> str:
        feature, phrases = self._features[name], self._terms[name].phrases
        if math.isinf(low) and high == feature.numbers[0]:
            low = high
        if feature.levels:
            if low == high and feature.levels[int(low)] in phrases:
                return self.language.text(phrases[feature.levels[int(low)]])
        elif (key := self._phrase_key(name, low, high)) in phrases:
            value = low if math.isinf(high) else high
            phrase = self.language.counted(phrases[key], value)
            for placeholder, number in (("{value}", value), ("{low}", low), ("{high}", high)):
                if math.isfinite(number):
                    phrase = phrase.replace(placeholder, self._number(name, number))
            return phrase
        label, values = self.label(name), self.span(name, low, high)
        label = label if label[1:2].isupper() else label[:1].lower() + label[1:]
        if feature.levels and low == high:
            values = self.language.gettext("“{value}”", value=values)
        return self.language.gettext("with {label} {values}", label=label, values=values)

    def _phrase_key(self, name: str, low: float, high: float) -> str:
        if low == high:
            return "zero" if low == 0 and "zero" in self._terms[name].phrases else "exactly"
        return "at_least" if math.isinf(high) else "at_most" if math.isinf(low) else "between"


def capitalised(text: str) -> str:
    return text[:1].upper() + text[1:]
