"""Small Kripke structures for tests."""

from hypothesis import strategies as st

from contestlab.logic import Kripke


def kripke(edges, initial=(0,)):
    return Kripke.explore(initial, lambda state: edges.get(state, ()))


@st.composite
def structures(draw, dead_ends=True):
    states = st.integers(0, draw(st.integers(0, 6)))
    edges = {state: draw(st.lists(states, min_size=not dead_ends, max_size=3)) for state in range(7)}
    return kripke(edges, draw(st.lists(states, min_size=1, max_size=3)))


subsets = st.frozensets(st.integers(0, 6))
