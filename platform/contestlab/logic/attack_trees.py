"""Attack trees over sets of states: validity, refinement, and the two-way link to EF."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise
from typing import Generic, Literal

from contestlab.logic.kripke import Kripke, S


@dataclass(frozen=True)
class AttackTree(Generic[S]):
    """The claim that from every state of `start`, some state of `goal` can be reached."""

    kind: Literal["base", "and", "or"]
    start: frozenset[S]
    goal: frozenset[S]
    children: tuple["AttackTree[S]", ...] = ()
    label: str = field(default="", compare=False)

    @property
    def leaves(self) -> int:
        return sum(child.leaves for child in self.children) or 1


def base_step(start: Iterable[S], goal: Iterable[S], label: str = "") -> AttackTree[S]:
    return AttackTree("base", frozenset(start), frozenset(goal), (), label)


def and_tree(children: Sequence[AttackTree[S]], label: str = "") -> AttackTree[S]:
    """One or more attacks in turn."""
    return AttackTree("and", children[0].start, children[-1].goal, tuple(children), label)


def or_tree(children: Sequence[AttackTree[S]], label: str = "") -> AttackTree[S]:
    """Attacks side by side, from all their starts to all their goals."""
    start = frozenset(state for child in children for state in child.start)
    goal = frozenset(state for child in children for state in child.goal)
    return AttackTree("or", start, goal, tuple(children), label)


def is_valid(tree: AttackTree[S], successors: Callable[[S], Iterable[S]]) -> bool:
    """A valid tree implies EF goal in every state of its start. Only the states that it names are visited."""
    if tree.kind == "base":
        return all(not tree.goal.isdisjoint(successors(state)) for state in tree.start)
    if not tree.children:
        return tree.start <= tree.goal
    return _fits(tree) and all(is_valid(child, successors) for child in tree.children)


def _fits(tree: AttackTree[S]) -> bool:
    if tree.kind == "and":
        return _chains(tree.children, tree)
    together = or_tree(tree.children)
    return tree.start <= together.start and together.goal <= tree.goal


def _chains(steps: Sequence[AttackTree[S]], whole: AttackTree[S]) -> bool:
    return [whole.start, *(step.goal for step in steps)] == [*(step.start for step in steps), whole.goal]


def tree_for(model: Kripke[S], start: Iterable[S], goal: Iterable[S]) -> AttackTree[S] | None:
    """A valid tree, exactly when EF goal holds in every state of the start."""
    starts, goals = frozenset(start), frozenset(goal)
    if not starts <= model.states:
        return None
    branches = []
    for state in filter(starts.__contains__, model.successors):  # In the model's order, so that it repeats.
        if (path := model.path(state, goals)) is None:
            return None
        steps = tuple(base_step([one], [other]) for one, other in pairwise(path))
        branches.append(AttackTree("and", frozenset(path[:1]), frozenset(path[-1:]), steps))
    return AttackTree("or", starts, goals, tuple(branches))


def refine(tree: AttackTree[S], model: Kripke[S]) -> AttackTree[S] | None:
    """Spell out the base steps that take more than one transition. None if that gives no valid tree."""

    def successors(state: S) -> Iterable[S]:
        return model.successors.get(state, ())

    if is_valid(tree, successors):
        return tree
    if tree.kind == "base":
        spelt = tree_for(model, tree.start, tree.goal)
        return spelt and replace(spelt, label=tree.label)
    children = tuple(filter(None, (refine(child, model) for child in tree.children)))
    refined = replace(tree, children=children)
    return refined if len(children) == len(tree.children) and is_valid(refined, successors) else None


def refines(abstract: AttackTree[S], concrete: AttackTree[S]) -> bool:
    """Whether `concrete` is `abstract` with base steps spelt out, as subtrees or in line in an and-tree."""
    if (abstract.start, abstract.goal) != (concrete.start, concrete.goal):
        return False
    if abstract.kind == "base":
        return True
    if abstract.kind == concrete.kind == "and":
        return _spelt_out(abstract.children, concrete.children)
    same_shape = abstract.kind == concrete.kind and len(abstract.children) == len(concrete.children)
    return same_shape and all(map(refines, abstract.children, concrete.children))


def _spelt_out(abstract: Sequence[AttackTree[S]], concrete: Sequence[AttackTree[S]]) -> bool:
    used = {0}  # How many concrete steps the abstract steps so far may stand for.
    for step in abstract:
        used = {
            end
            for begin in used
            for end in range(begin + 1, len(concrete) + 1)
            if (end == begin + 1 and refines(step, concrete[begin]))
            or (step.kind == "base" and _chains(concrete[begin:end], step))
        }
    return len(concrete) in used
