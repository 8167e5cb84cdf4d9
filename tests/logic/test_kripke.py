import itertools

import pytest
from hypothesis import given, settings

from contestlab.errors import UserError
from contestlab.logic import Kripke, closest, counterfactuals
from tests.logic.structures import kripke, structures, subsets


def test_only_reachable_states_belong():
    assert kripke({0: [1], 1: [0], 2: [0]}).states == {0, 1}


def test_an_endless_model_is_refused():
    with pytest.raises(UserError, match="over 50 states"):
        Kripke.explore([0], lambda n: [n + 1], limit=50)


def test_the_closest_state_is_the_last_fork():
    model = kripke({0: [1], 1: [2, 3], 2: [4]})
    assert [state for state in model.states if closest(model, state, 4, 3)] == [1]


def test_closest_is_not_unique_once_steps_can_be_undone():
    model = kripke({0: [1, 2], 1: [0, 3]})
    assert {state for state in model.states if closest(model, state, 2, 3)} == {0, 1}


def test_two_unrelated_forks_leave_no_closest_state():
    model = kripke({0: [1, 2], 1: [3, 4], 2: [3, 4]})
    assert counterfactuals(model, 3, lambda state: state == 4) == set()


@settings(derandomize=True, deadline=None)
@given(structures(), subsets)
def test_closest_and_counterfactuals_match_their_definitions(model, desirable):
    states = model.states
    leads = {(a, b) for a in states for b in Kripke.explore([a], model.successors.get).states}

    def literal(fork, one, other):
        both = [s for s in states if (s, one) in leads and (s, other) in leads]
        return fork in both and all((s, fork) in leads for s in both)

    for triple in itertools.product(states, repeat=3):
        assert closest(model, *triple) == literal(*triple)
    for state in states:
        expected = {s for s in states & desirable if any(literal(fork, state, s) for fork in states)}
        assert counterfactuals(model, state, desirable.__contains__) == expected
