"""Build a claim on the case's own values, and see the evidence on both sides."""

from collections.abc import Mapping

from contestlab.assistance.base import Materials, Prepared
from contestlab.assistance.claims import SAYS_JUSTIFIED, ClaimHelp
from contestlab.tables import Condition, Dataset
from contestlab.tables.conditions import OPS
from contestlab.tables.feature import Floats


class AbsoluteClaim(ClaimHelp):
    reading_rule = "Follows the verdict on the suggested strongest challenge."

    def prepare(self, materials: Materials, row: int, shown: bool) -> Prepared:
        engine = materials.engine
        suggested = engine.strongest(row, not shown)
        return {
            "choices": choices(materials.dataset, engine.point(row), suggested),
            "suggested": suggested,
        }

    def respond(
        self, materials: Materials, row: int, shown: bool, prepared: Prepared, form: Mapping[str, str]
    ) -> Prepared:
        suggested = form.get("try") == "suggested"
        picked, claim = built_claim(prepared, form, suggested=suggested)
        result = materials.engine.challenge(row, not shown, claim)
        return self.reply(materials, row, shown, result) | {"picked": picked, "suggested": suggested}

    def reading(self, materials: Materials, row: int, shown: bool, prepared: Prepared) -> bool | None:
        return SAYS_JUSTIFIED[materials.engine.challenge(row, not shown, prepared["suggested"]).verdict]


def choices(dataset: Dataset, point: Floats, suggested: list[Condition]) -> list[list[list[Condition]]]:
    """For each feature, what can be claimed of it. The suggestion's own range is always on offer."""
    offered = []
    for feature, number in zip(dataset.features, point, strict=True):
        inner = feature.numbers[0] < number < feature.numbers[-1]
        options = [[Condition(feature.name, op, feature.value(number))] for op in OPS]
        options = options if feature.ordered and inner else options[-1:]
        if (own := [c for c in suggested if c.feature == feature.name]) and own not in options:
            # At the end of a feature's range, "at most" and "exactly" are one claim.
            options = [own] if not inner and own[0].value == feature.value(number) else [*options, own]
        offered.append(options)
    return offered


def built_claim(
    prepared: Prepared, form: Mapping[str, str], *, suggested: bool
) -> tuple[dict[str, int], list[Condition]]:
    """The option chosen for each feature, by the feature's place, and the claim that they make.
    Anything else in the form is ignored."""
    picked = {
        str(place): pick
        for place, options in enumerate(prepared["choices"])
        for pick, option in enumerate(options)
        if (
            option == [c for c in prepared["suggested"] if c[0] == option[0][0]]
            if suggested
            else form.get(f"claim-{place}") == str(pick)
        )
    }
    return picked, [c for place, pick in picked.items() for c in prepared["choices"][int(place)][pick]]
