"""Counts and lists as they read in notes and errors."""

from collections.abc import Collection
from itertools import islice


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def listed(items: Collection[object], most: int = 6) -> str:
    rest = len(items) - most
    return ", ".join(map(str, islice(items, most))) + (f" and {rest:,} more" if rest > 0 else "")


def quoted(text: str) -> str:
    """Someone's cell, short and on one line, with nothing in it that a terminal would obey."""
    shown = "".join(letter if letter.isprintable() else " " for letter in text[:60])
    return f'"{shown}{"…" if len(text) > 60 else ""}"'
