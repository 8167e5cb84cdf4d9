"""Numbers as people write them, and the words that stand for no value."""

import math
import re
import unicodedata
from typing import NamedTuple

MISSING = frozenset(
    {"", "?", "na", "n/a", "n.a.", "nan", "null", "<na>", "\\n"}
    | {"#n/a", "#div/0!", "#value!", "#ref!", "#num!", "#name?", "#null!"}
)
MISSING_AMONG_NUMBERS = frozenset({"-", "--", "–", "—", ".", ".."})


def _pattern(mark: str, grouping: str) -> re.Pattern[str]:
    # Groups of two before the last are the Indian style: 12,34,567.
    grouped = rf"[1-9]\d{{0,2}}(?:[{grouping} '’]\d{{3}})+|[1-9]\d?(?:,\d\d)+,\d{{3}}"
    bare = rf"(?:\d+(?:[{mark}]\d*)?|[{mark}]\d+)(?:[eE][+-]?\d+)?"
    return re.compile(rf"[+-]?(?:{bare}|(?:{grouped})(?:[{mark}]\d*)?)", re.ASCII)


_POINT, _COMMA = _pattern(".", ","), _pattern(",", ".")
_FROM_POINT, _FROM_COMMA = str.maketrans("", "", ", '’"), str.maketrans(",", ".", ". '’")
_UNIT = re.compile(r"([+-]?)([$€£¥₹]) ?(.+)|(.+?) ?([$€£¥₹%])")
_DIGIT = re.compile(r"\d")


class Reading(NamedTuple):
    """A cell's value under each decimal mark: NaN where it is no number under that mark."""

    point: float
    comma: float
    unit: str = ""


_NO_NUMBER = Reading(math.nan, math.nan)


def read_number(text: str) -> Reading:
    if len(text) > 60 or not _DIGIT.search(text):
        return _NO_NUMBER
    if not text.isascii():
        if any(letter.isnumeric() and not letter.isdecimal() for letter in text):
            return _NO_NUMBER  # Normalising would turn 10² into 102.
        text = unicodedata.normalize("NFKC", text).replace("−", "-")
    unit = ""
    if found := _UNIT.fullmatch(text):
        text, unit = found[4] or found[1] + found[3], found[2] or found[5]
    return Reading(_value(text, _POINT, _FROM_POINT), _value(text, _COMMA, _FROM_COMMA), unit)


def _value(text: str, pattern: re.Pattern[str], plain: dict[int, int | None]) -> float:
    if not pattern.fullmatch(text):
        return math.nan
    try:
        number = float(text.translate(plain))
    except ValueError:  # Indian grouping under a decimal comma.
        return math.nan
    return number if math.isfinite(number) else math.nan


def is_number(text: str) -> bool:
    point, comma, _ = read_number(text.strip())
    return not (math.isnan(point) and math.isnan(comma))
