"""Read and check cases and claims as people type them."""

import re
from collections.abc import Sequence

from contestlab.errors import UserError
from contestlab.tables import Condition, Feature
from contestlab.tables.conditions import Op, find_feature, satisfies
from contestlab.tables.feature import Floats

_SPELLINGS: dict[str, Op] = {">=": ">=", "≥": ">=", "<=": "<=", "≤": "<=", "=": "=", "==": "="}
_SEPARATOR = re.compile(r"([,;&∧]+|(?<=\s)and(?=\s))", re.IGNORECASE)
_OPERATOR = re.compile(r"(>=|<=|==|!=|=>|=<|[=≥≤<>])")


def parse_claim(text: str) -> list[Condition]:
    """`age >= 39 and sex = Male` as conditions. Commas also separate them."""
    conditions = []
    for part in _parts(text):
        name, *rest = (piece.strip() for piece in _OPERATOR.split(part, maxsplit=1))
        if not name or not rest or not rest[1]:
            raise UserError(f'Can\'t read "{part.strip()}". Write a feature, then >=, <= or =, then a value.')
        conditions.append(Condition(_unquoted(name), _operator(rest[0]), _unquoted(rest[1])))
    return conditions


def parse_case(text: str) -> dict[str, str]:
    """`age=43, sex=Male` as a mapping."""
    case: dict[str, str] = {}
    for name, op, value in parse_claim(text):
        if op != "=" or name in case:
            raise UserError(f"A case gives {name} one exact value. Write it once, as {name}=VALUE.")
        case[name] = str(value)
    return case


def checked(features: Sequence[Feature], point: Floats, claim: object) -> tuple[Condition, ...]:
    """The claim with names and values as the table spells them, once the case is seen to meet it."""
    if isinstance(claim, str):
        claim = parse_claim(claim)
    if not isinstance(claim, list | tuple) or not all(_is_triple(part) for part in claim):
        raise UserError('A claim is a list of conditions, each like ["age", ">=", 39].')
    conditions = []
    for name, op, value in claim:
        feature = features[place := find_feature(features, name)]
        condition = Condition(feature.name, _operator(op), feature.value(feature.number(value)))
        if not feature.ordered and condition.op != "=":
            raise UserError(f"The values of {feature.name} have no order. Use = instead of {op}.")
        if not satisfies(features, point, [condition]):
            raise UserError(
                f'The case doesn\'t meet "{condition}": its {feature.name} is {feature.value(point[place])}. '
                "A claim may only say what is true of the case."
            )
        conditions.append(condition)
    return tuple(conditions)


def _is_triple(part: object) -> bool:
    return isinstance(part, list | tuple) and len(part) == 3


def _operator(typed: object) -> Op:
    if str(typed) not in _SPELLINGS:
        raise UserError(f'A condition can\'t use "{typed}". Use >=, <= or =.')
    return _SPELLINGS[str(typed)]


def _parts(text: str) -> list[str]:
    """Split at separators, except those within quotes or a value, as in `purpose = food and drink`."""
    pieces = _SEPARATOR.split(text.strip().strip(",;"))
    parts = pieces[:1]
    for separator, piece in zip(pieces[1::2], pieces[2::2], strict=True):
        if _OPERATOR.search(piece) and parts[-1].count('"') % 2 == 0:
            parts.append(piece)
        else:
            parts[-1] += separator + piece
    return [part for part in parts if part.strip()]


def _unquoted(text: str) -> str:
    return text[1:-1] if len(text) > 1 and text[0] == text[-1] and text[0] in "\"'" else text
