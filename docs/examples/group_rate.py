"""An assistance plug-in: how cases turned out that share one feature's value with this case."""

from contestlab import assistance
from contestlab.assistance import Materials, Prepared
from contestlab.tables import Condition


class GroupRate(assistance.Assistance):
    class Settings(assistance.Settings):
        feature: str

    reading_rule = "Justified when most of the group had the outcome of the shown decision."

    def prepare(self, materials: Materials, row: int, shown: bool) -> Prepared:
        same = [Condition(self.settings.feature, "=", materials.case(row)[self.settings.feature])]
        return materials.engine.challenge(row, shown, same).claim.to_json()

    def reading(self, materials: Materials, row: int, shown: bool, prepared: Prepared) -> bool:
        return bool(prepared["count"] > prepared["cover"] / 2)
