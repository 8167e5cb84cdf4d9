"""Kripke structures, CTL, attack trees, and the cycle that derives a rule from a black box."""

from contestlab.logic.cases import Explanation, Round, explain_case
from contestlab.logic.oracle import DEFAULT_BUDGET, Oracle

__all__ = ["DEFAULT_BUDGET", "Explanation", "Oracle", "Round", "explain_case"]
