"""Counts and lists as they read in notes and errors."""

from collections.abc import Collection
from decimal import Decimal
from itertools import islice


def counted(number: int, noun: str, plural: str = "") -> str:
    figure = f"{number:,}" if number < 10**15 else f"about {Decimal(number):.1e}"
    return f"{figure} {noun if number == 1 else plural or noun + 's'}"


def listed(items: Collection[object], most: int = 6) -> str:
    rest = len(items) - most
    return ", ".join(map(str, islice(items, most))) + (f" and {rest:,} more" if rest > 0 else "")


def quoted(text: str) -> str:
    """Someone's cell, short and on one line, with nothing in it that a terminal would obey."""
    shown = "".join(letter if letter.isprintable() else " " for letter in text[:60])
    return f'"{shown}{"…" if len(text) > 60 else ""}"'
