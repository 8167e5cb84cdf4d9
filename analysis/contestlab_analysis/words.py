"""Numbers as people read them. Halves round up, as in the paper's Table 1."""

from collections.abc import Callable, Iterable
from decimal import ROUND_HALF_UP, Decimal

from contestlab_analysis.arrays import Interval

MISSING = "–"


def number(value: float | None, places: int = 2, signed: bool = False) -> str:
    if value is None:
        return MISSING
    # Going through nine places first keeps 62.4999999999 (a computed 62.5) from rounding down.
    rounded = Decimal(f"{value:.9f}").quantize(Decimal(10) ** -places, ROUND_HALF_UP)
    sign = "−" if rounded < 0 else "+" if signed and rounded > 0 else ""
    return f"{sign}{abs(rounded):,}"


def percent(share: float | None, places: int = 0) -> str:
    return MISSING if share is None else f"{number(100 * share, places)}%"


def points(share: float | None) -> str:
    return MISSING if share is None else number(100 * share, 1, signed=True)


def span(interval: Interval | None, show: Callable[[float], str] = number) -> str:
    return MISSING if interval is None else f"{show(interval[0])} to {show(interval[1])}"


def p_value(p: float | None) -> str:
    return "< 0.001" if p is not None and p < 0.001 else number(p, 3)


def p_equals(p: float) -> str:
    return f"p {'' if p < 0.001 else '= '}{p_value(p)}"


def count(n: int, noun: str, plural: str | None = None) -> str:
    return f"{n:,} {noun if n == 1 else plural or noun + 's'}"


def out_of(part: int, whole: int) -> str:
    return f"{part:,} of {whole:,}" + (f" ({percent(part / whole)})" if whole else "")


def quoted(name: object) -> str:
    """In a sentence, a condition called none would otherwise read as the word."""
    return f"“{name}”"


def listed(things: Iterable[object], limit: int = 8) -> str:
    names = [str(thing) for thing in things]
    if len(names) > limit:
        names = [*names[:limit], f"{len(names) - limit:,} more"]
    return " and ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))
