"""Kripke structures, and Kammüller's closest states and counterfactuals (Definitions 1 and 2)."""

from collections import deque
from collections.abc import Callable, Collection, Hashable, Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Generic, TypeVar

from contestlab.errors import UserError

S = TypeVar("S", bound=Hashable)


@dataclass(frozen=True, eq=False)
class Kripke(Generic[S]):
    """The states reachable from the initial ones. Build one with `explore`."""

    initial: tuple[S, ...]
    successors: Mapping[S, tuple[S, ...]]

    @classmethod
    def explore(
        cls, initial: Iterable[S], successors: Callable[[S], Iterable[S]], limit: int = 1_000_000
    ) -> "Kripke[S]":
        start = tuple(dict.fromkeys(initial))
        found: dict[S, tuple[S, ...]] = {}
        waiting = deque(start)
        while waiting:
            if (state := waiting.popleft()) in found:
                continue
            if len(found) == limit:
                raise UserError(f"The model has over {limit:,} states. Make it smaller, or raise the limit.")
            found[state] = tuple(dict.fromkeys(successors(state)))
            waiting.extend(found[state])
        return cls(start, found)

    @cached_property
    def states(self) -> frozenset[S]:
        return frozenset(self.successors)

    @cached_property
    def predecessors(self) -> Mapping[S, list[S]]:
        before: dict[S, list[S]] = {state: [] for state in self.successors}
        for state, after in self.successors.items():
            for successor in after:
                before[successor].append(state)
        return before

    def reaching(self, goal: Iterable[S], through: Collection[S] | None = None) -> frozenset[S]:
        """The states with a path to the goal, the goal included, that stays in `through` until then."""
        found = set(goal) & self.states
        waiting = list(found)
        while waiting:
            for state in self.predecessors[waiting.pop()]:
                if state not in found and (through is None or state in through):
                    found.add(state)
                    waiting.append(state)
        return frozenset(found)

    def path(self, start: S, goal: Collection[S], through: Collection[S] | None = None) -> list[S] | None:
        """A shortest path, with both its ends."""
        came_from, waiting = {start: start}, deque([start])
        while waiting:
            if (state := waiting.popleft()) in goal:
                path = [state]
                while path[-1] != start:
                    path.append(came_from[path[-1]])
                return path[::-1]
            if through is None or state in through:
                new = [after for after in self.successors.get(state, ()) if after not in came_from]
                came_from.update(dict.fromkeys(new, state))
                waiting.extend(new)
        return None


def closest(model: Kripke[S], fork: S, one: S, other: S) -> bool:
    """Whether `fork` leads to both states, and every state that leads to both leads to `fork`."""
    common = model.reaching([one]) & model.reaching([other])
    return fork in common and common <= model.reaching([fork])


def counterfactuals(model: Kripke[S], state: S, desirable: Callable[[S], bool]) -> frozenset[S]:
    """The desirable states that share a closest predecessor with `state`."""
    before = model.reaching([state])
    # A fork leads to both states, so its ancestors are common ones: it is closest when they are all of them.
    ancestries = {model.reaching([fork]) for fork in before}
    return frozenset(s for s in model.states if desirable(s) and (before & model.reaching([s])) in ancestries)
