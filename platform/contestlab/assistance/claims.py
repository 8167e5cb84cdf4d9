"""What the absolute and the relative claim have in common."""

from contestlab import settings
from contestlab.assistance.base import Assistance, Materials, Prepared
from contestlab.evidence import Result

SAYS_JUSTIFIED = {"valid": False, "not_valid": True, "inconclusive": None}
"""What each verdict on a challenge says of the decision."""


class ClaimHelp(Assistance):
    class Settings(settings.Settings):
        show_verdict: bool = False
        """Say which side's evidence is stronger."""

    interactive = True

    def reply(self, materials: Materials, row: int, shown: bool, result: Result) -> Prepared:
        """Only what is shown, so a hidden verdict is left out."""
        overall = materials.engine.overall(row, not shown)
        reply = result.to_json() | {"overall": {"cover": overall.cover, "count": overall.count}}
        return reply if self.settings.show_verdict else reply | {"verdict": None}
