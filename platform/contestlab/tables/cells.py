"""Cells as written, held compactly until their column can be judged as a whole."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from contestlab.tables.dataset import Codes
from contestlab.tables.feature import Floats, plain_number

Cell = str | float
"""A float comes from a source that knows its types, such as a workbook."""
Row = Sequence[Cell]
Record = tuple[int, Row]
"""A row with the number of the line on which it starts."""

_BATCH_CELLS = 200_000


def as_text(cell: Cell) -> str:
    if isinstance(cell, str):
        return cell
    return str(plain_number(cell) if abs(cell) < 1e21 else cell)


@dataclass(eq=False)
class Cells:
    """One column. Each batch of rows keeps a spelling once, so a million rows make few Python objects."""

    typed: bool = False
    _codes: list[Codes] = field(default_factory=list)
    _spellings: list[NDArray[Any]] = field(default_factory=list)
    _count: int = 0

    def extend(self, cells: NDArray[np.object_]) -> None:
        codes, spellings = pd.factorize(cells)
        self._codes.append((codes + self._count).astype(np.int32))
        self._spellings.append(spellings if self.typed else spellings.astype(np.dtypes.StringDType()))
        self._count += len(spellings)

    def codes(self) -> Codes:
        """Each row's place in `spellings`."""
        return np.concatenate(self._codes)

    def spellings(self) -> list[str]:
        cells = [cell for batch in self._spellings for cell in batch.tolist()]
        return [as_text(cell) for cell in cells] if self.typed else cells

    def known_numbers(self) -> Floats:
        """For each spelling, the number that the source says it is, or NaN."""
        if not self.typed:
            return np.full(self._count, np.nan)
        return np.array([np.nan if isinstance(c, str) else c for batch in self._spellings for c in batch])


def gather(rows: Iterable[Row], width: int, typed: bool) -> list[Cells]:
    """Turn rows, all of this width, into columns."""
    columns = [Cells(typed) for _ in range(width)]
    batch: list[Cell] = []

    def flush() -> None:
        block = np.array(batch, dtype=object).reshape(-1, width)
        for place, column in enumerate(columns):
            column.extend(block[:, place])
        batch.clear()

    for row in rows:
        batch += row
        if len(batch) >= _BATCH_CELLS:
            flush()
    flush()
    return columns
