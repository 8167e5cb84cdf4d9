"""What counts as strong evidence, and which side wins."""

import math
from dataclasses import dataclass
from typing import Any, Literal

from contestlab.errors import UserError
from contestlab.tables import Condition

Verdict = Literal["valid", "not_valid", "inconclusive"]
_Z95 = 1.959963984540054


@dataclass(frozen=True)
class Thresholds:
    p_value: float = 0.2
    """A search gives up when its best step has this p-value or more. It is no significance level."""
    strong_cover: int = 20
    """The fewest rows that strong evidence covers."""
    search_cover: int = 1
    """The fewest rows that a step of the search may leave."""

    def __post_init__(self) -> None:
        if not 0 < self.p_value <= 1 or min(self.strong_cover, self.search_cover) < 1:
            raise UserError("The p-value threshold must be above 0 and at most 1, and covers at least 1.")


@dataclass(frozen=True)
class Evidence:
    """`cover` rows meet the conditions, and `count` of them have the outcome argued for."""

    conditions: tuple[Condition, ...]
    cover: int
    count: int

    @property
    def ratio(self) -> float:
        return self.count / self.cover if self.cover else 0.0

    @property
    def floor(self) -> float:
        """The lower end of the ratio's 95% Wilson interval."""
        if not self.cover:
            return 0.0
        spread = _Z95 * math.sqrt(self.count * (1 - self.ratio) + _Z95**2 / 4)
        return (self.count + _Z95**2 / 2 - spread) / (self.cover + _Z95**2)

    def strong(self, thresholds: Thresholds) -> bool:
        return self.cover >= thresholds.strong_cover and self.floor > 0.5

    def beats(self, other: "Evidence") -> bool:
        return self.cover > other.cover and self.count * other.cover > other.count * self.cover

    def for_other_outcome(self) -> "Evidence":
        return Evidence(self.conditions, self.cover, self.cover - self.count)

    def to_json(self) -> dict[str, Any]:
        return {"conditions": [list(c) for c in self.conditions], "cover": self.cover, "count": self.count}


def judge(
    claim: Evidence, challenge: Evidence | None, justification: Evidence | None, thresholds: Thresholds
) -> Verdict:
    pro = challenge if challenge and challenge.strong(thresholds) else None
    con = justification if justification and justification.strong(thresholds) else None
    if pro and con:
        valid, not_valid = pro.beats(con), con.beats(pro)
    elif pro or con:
        valid, not_valid = pro is not None, con is not None
    else:
        valid, not_valid = claim.strong(thresholds), claim.for_other_outcome().strong(thresholds)
    return "valid" if valid else "not_valid" if not_valid else "inconclusive"
