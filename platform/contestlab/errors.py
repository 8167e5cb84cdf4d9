"""The one exception for mistakes that a user can fix."""

from collections.abc import Iterable
from difflib import get_close_matches


class UserError(ValueError):
    """Its message names the cause and the fix. Commands print it without a traceback."""


def suggest(word: object, options: Iterable[object]) -> str:
    """A sentence that offers the nearest option, or lists the options."""
    names = {str(option).casefold(): str(option) for option in options}
    if close := get_close_matches(str(word).casefold(), names, n=1):
        return f'Did you mean "{names[close[0]]}"?'
    listed = ", ".join(list(names.values())[:20]) + (", …" if len(names) > 20 else "")
    return f"Choose from: {listed}." if names else "There is nothing to choose from."
