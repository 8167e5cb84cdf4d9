"""The one exception for input that cannot be analysed."""

from collections.abc import Iterable
from difflib import get_close_matches


class AnalysisError(ValueError):
    """Its message names the cause and the fix."""


class NotFitted(Exception):
    """A model or test is undefined for these answers. The reason becomes a note."""


def suggest(word: str, options: Iterable[str]) -> str:
    names = {option.casefold(): option for option in options}
    if close := get_close_matches(word.casefold(), names, n=1):
        return f'Did you mean "{names[close[0]]}"?'
    return f"Choose from: {', '.join(list(names.values())[:20])}."
