"""Computation Tree Logic on finite Kripke structures, with witnesses and counterexamples.

Every operator is rewritten into not, and, EX, EU and EG. Paths are infinite, so a state without a
successor is taken to repeat for ever.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, Generic, Literal

from contestlab.logic.kripke import Kripke, S


@dataclass(frozen=True, eq=False)
class Formula:
    """Combine with `~`, `&`, `|`, `implies` and the temporal operators."""

    text: str
    op: Literal["atom", "not", "and", "EX", "EU", "EG"]
    parts: tuple["Formula", ...] = ()
    test: Callable[[Any], bool] = bool

    def __str__(self) -> str:
        return self.text

    def __invert__(self) -> "Formula":
        return Formula(f"¬{self}", "not", (self,))

    def __and__(self, other: "Formula") -> "Formula":
        return Formula(f"({self} ∧ {other})", "and", (self, other))

    def __or__(self, other: "Formula") -> "Formula":
        return replace(~(~self & ~other), text=f"({self} ∨ {other})")

    def implies(self, other: "Formula") -> "Formula":
        return replace(~(self & ~other), text=f"({self} → {other})")


def atom(name: str, test: Callable[[Any], bool]) -> Formula:
    return Formula(name, "atom", test=test)


TRUE = atom("true", lambda state: True)
FALSE = atom("false", lambda state: False)


def EX(p: Formula) -> Formula:
    """In some next state."""
    return Formula(f"EX {p}", "EX", (p,))


def EU(p: Formula, q: Formula) -> Formula:
    """On some path, p until q."""
    return Formula(f"E[{p} U {q}]", "EU", (p, q))


def EG(p: Formula) -> Formula:
    """On some path, always."""
    return Formula(f"EG {p}", "EG", (p,))


def EF(p: Formula) -> Formula:
    """On some path, eventually."""
    return replace(EU(TRUE, p), text=f"EF {p}")


def AX(p: Formula) -> Formula:
    """In every next state."""
    return replace(~EX(~p), text=f"AX {p}")


def AF(p: Formula) -> Formula:
    """On every path, eventually."""
    return replace(~EG(~p), text=f"AF {p}")


def AG(p: Formula) -> Formula:
    """On every path, always."""
    return replace(~EF(~p), text=f"AG {p}")


def AU(p: Formula, q: Formula) -> Formula:
    """On every path, p until q."""
    return replace(~EU(~q, ~p & ~q) & AF(q), text=f"A[{p} U {q}]")


def ER(p: Formula, q: Formula) -> Formula:
    """On some path, q up to and including the first p, or for ever."""
    return replace(~AU(~p, ~q), text=f"E[{p} R {q}]")


def AR(p: Formula, q: Formula) -> Formula:
    """On every path, q up to and including the first p, or for ever."""
    return replace(~EU(~p, ~q), text=f"A[{p} R {q}]")


@dataclass(frozen=True)
class Trace(Generic[S]):
    states: tuple[S, ...]
    loop: int | None = None
    """For an infinite path, the place in `states` that follows the last one."""

    def after(self, prefix: list[S]) -> "Trace[S]":
        return Trace((*prefix, *self.states), None if self.loop is None else self.loop + len(prefix))


class Checker(Generic[S]):
    """Checks formulas on one structure, each operator in time linear in its size."""

    def __init__(self, model: Kripke[S]) -> None:
        self._model = Kripke(model.initial, {s: after or (s,) for s, after in model.successors.items()})
        self._known: dict[Formula, frozenset[S]] = {}

    def states(self, formula: Formula) -> frozenset[S]:
        """Where the formula is true."""
        if formula not in self._known:
            self._known[formula] = self._label(formula)
        return self._known[formula]

    def holds(self, formula: Formula) -> bool:
        """The paper's `K ⊢ formula`: true in every initial state."""
        return self.states(formula).issuperset(self._model.initial)

    def witness(self, formula: Formula) -> Trace[S] | None:
        """A path that shows the formula true in an initial state; None if it is true in none.

        One path can't show a claim about all paths, so the trace stops where such a claim begins.
        """
        for state in self._model.initial:
            if state in self.states(formula):
                return self._show(formula, state)
        return None

    def counterexample(self, formula: Formula) -> Trace[S] | None:
        """None exactly when the formula holds."""
        return self.witness(~formula)

    def _label(self, formula: Formula) -> frozenset[S]:
        model, parts = self._model, [self.states(part) for part in formula.parts]
        match formula.op:
            case "atom":
                return frozenset(filter(formula.test, model.states))
            case "not":
                return model.states - parts[0]
            case "and":
                return parts[0] & parts[1]
            case "EX":
                return frozenset(before for state in parts[0] for before in model.predecessors[state])
            case "EU":
                return model.reaching(parts[1], through=parts[0])
            case "EG":
                return self._lasting(parts[0])

    def _lasting(self, allowed: frozenset[S]) -> frozenset[S]:
        """Remove states with no successor left, until those that remain can stay for ever."""
        ways_on = {s: sum(after in allowed for after in self._model.successors[s]) for s in allowed}
        stuck = [state for state, ways in ways_on.items() if not ways]
        while stuck:
            for before in self._model.predecessors[stuck.pop()]:
                if before in ways_on:
                    ways_on[before] -= 1
                    if not ways_on[before]:
                        stuck.append(before)
        return frozenset(state for state, ways in ways_on.items() if ways)

    def _show(self, formula: Formula, state: S) -> Trace[S]:
        """A path that shows why the formula has the truth value that it has in the state."""
        true = state in self.states(formula)
        if formula.op == "not":
            return self._show(formula.parts[0], state)
        if formula.op == "and":
            shown = [
                self._show(part, state) for part in formula.parts if (state in self.states(part)) == true
            ]
            return next((trace for trace in shown if trace != Trace((state,))), shown[0])
        if formula.op == "atom" or not true:
            return Trace((state,))
        if formula.op == "EG":
            return self._lasso(state, self.states(formula))
        goal = self.states(formula.parts[-1])
        if formula.op == "EX":
            path = [state, self._next_in(state, goal)]
        else:
            path = self._model.path(state, goal, through=self.states(formula.parts[0])) or [state]
        return self._show(formula.parts[-1], path[-1]).after(path[:-1])

    def _lasso(self, state: S, allowed: frozenset[S]) -> Trace[S]:
        places: dict[S, int] = {}
        while state not in places:
            places[state] = len(places)
            state = self._next_in(state, allowed)
        return Trace(tuple(places), places[state])

    def _next_in(self, state: S, allowed: frozenset[S]) -> S:
        return next(after for after in self._model.successors[state] if after in allowed)
