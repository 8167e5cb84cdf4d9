"""No help: the case and the decision alone."""

from contestlab.assistance.base import Assistance, Materials, Prepared


class NoHelp(Assistance):
    reading_rule = "There is nothing to read, so it guesses."

    def prepare(self, materials: Materials, row: int, shown: bool) -> Prepared:
        return {}
