"""The most similar training rows, with their outcomes."""

from pydantic import Field

from contestlab import settings
from contestlab.assistance.base import Assistance, Materials, Prepared
from contestlab.blackbox import nearest


class Neighbours(Assistance):
    class Settings(settings.Settings):
        k: int = Field(default=5, ge=1, le=50)
        """How many similar cases are shown."""

    reading_rule = "Justified when most neighbours had the outcome of the shown decision."

    def prepare(self, materials: Materials, row: int, shown: bool) -> Prepared:
        dataset = materials.dataset
        rows = nearest(dataset, dataset.point_of_row(row), self.settings.k, leave_out=row)
        return {
            "neighbours": [
                {"case": materials.case(r), "favourable": bool(dataset.favourable[r])} for r in rows
            ]
        }

    def reading(self, materials: Materials, row: int, shown: bool, prepared: Prepared) -> bool | None:
        lead = sum(1 if other["favourable"] == shown else -1 for other in prepared["neighbours"])
        return lead > 0 if lead else None
