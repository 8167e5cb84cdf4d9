"""Recognise from the answers how conditions were assigned."""

from dataclasses import dataclass

import pandas as pd

from contestlab_analysis.words import count, listed


@dataclass(frozen=True)
class Design:
    assignment: str
    """"within" or "between" participants."""
    strata: tuple[str, ...]
    """Within participants: the columns that two answers must share to swap conditions."""
    runs: bool = False
    """Each person did a condition's tasks in one run, so whole runs swap conditions."""

    @property
    def between(self) -> bool:
        return self.assignment == "between"

    @property
    def shuffling(self) -> str:
        if self.between:
            return "between participants"
        if self.runs:
            return "within each participant, a whole run of tasks at a time"
        also = {"item": " and case", "flipped": " and flip state"}
        return "within each participant" + also.get(self.strata[-1], "")


def recognise(trials: pd.DataFrame, planned: str | None = None) -> Design:
    """One answer says nothing about the design, and a planned "within" survives early dropouts."""
    people = trials.groupby("participant")["condition"].agg(["nunique", "size"])
    several = int((people["nunique"] > 1).sum())
    if not several or (planned != "within" and 2 * several < (people["size"] > 1).sum()):
        return Design("between", ())
    if _in_runs(trials):
        return Design("within", ("participant",), runs=True)
    usable = _swappable(trials, ["participant"])
    for column in ("item", "flipped"):
        if column in trials and _swappable(trials, ["participant", column]) >= 0.75 * usable:
            return Design("within", ("participant", column))
    return Design("within", ("participant",))


def _in_runs(trials: pd.DataFrame) -> bool:
    """Learning and fatigue make a run's answers alike, so shuffling them singly would reject too often."""
    if "position" not in trials or trials["position"].isna().any():
        return False
    ordered = trials.sort_values(["participant", "position"])[["participant", "condition"]]
    starts = int((ordered != ordered.shift()).fillna(True).any(axis=1).sum())
    return starts == len(ordered.drop_duplicates()) and 1.5 * starts <= len(trials)


def _swappable(trials: pd.DataFrame, strata: list[str]) -> int:
    return int((trials.groupby(strata, dropna=False)["condition"].transform("nunique") > 1).sum())


def design_notes(trials: pd.DataFrame, design: Design) -> list[str]:
    notes = []
    answers, cells = trials["participant"].value_counts(), trials["condition"].value_counts()
    if len(answers) == 1:
        notes.append("There is only one participant, so nothing here generalises to other people.")
    if answers.min() < answers.max():
        notes.append(
            f"Participants gave unequal numbers of answers, from {answers.min():,} to "
            f"{answers.max():,}. Each "
            "answer weighs the same. If people dropped out because of a condition, comparisons are biased."
        )
    if cells.min() < 0.9 * cells.max():
        notes.append(f"The conditions are unequal in size, from {cells.min():,} to {cells.max():,} answers.")
    met = trials.groupby("participant")["condition"].nunique()
    if design.between and (strays := list(met.index[met > 1])):
        notes.append(
            f"Most people met one condition, but {count(len(strays), 'participant')} met several "
            f"({listed(strays, 4)}). They are left out of the randomisation test only."
        )
    return notes
