"""Turn a table's cells into numbers. A column that could be read in two ways is refused."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from .data import Floats, Ints
from .errors import InputError

MAX_CATEGORIES = 1000
# Digits with marks or a unit: a number as someone wrote it, whether or not it parses.
LOOKS_NUMERIC = r"[-+−(]?[$€£¥]?\s?[-+−]?\d[\d.,'’\s\u00a0\u202f]*[%$€£)]?"  # noqa: RUF001


class Column(NamedTuple):
    codes: Ints  # of each row's value; -1 where it is missing
    values: list[str]  # the distinct ones, sorted
    numbers: Floats  # each of them as a number, or NaN

    @classmethod
    def of(cls, cells: pd.Series[str], missing: Sequence[str], decimal: str) -> Column:
        codes, distinct = pd.factorize(cells)
        composed = pd.Series(distinct, dtype="string").str.normalize("NFC")
        stripped = composed.str.replace("[\u00a0\u202f]", " ", regex=True).str.strip()
        merged, values = pd.factorize(stripped.mask(stripped.isin(["", *missing])), sort=True)
        text = pd.Series(values, dtype="string")
        if decimal == "comma":
            text = text.str.translate(str.maketrans(",.", ".,"))
        numbers = pd.to_numeric(text, errors="coerce").to_numpy(float, na_value=np.nan)
        return cls(np.append(merged, -1)[codes], list(values), numbers)

    @property
    def is_numeric(self) -> bool:
        return bool(np.isfinite(self.numbers).all())

    def row_of(self, code: int) -> int:
        return 1 + int((self.codes == code).argmax())

    def by_row(self) -> Floats:
        return np.append(self.numbers, np.nan)[self.codes]


def check_numbers(name: str, column: Column) -> None:
    if not column.is_numeric:
        numberlike = pd.Series(column.values, dtype="string").str.fullmatch(LOOKS_NUMERIC)
        numberlike = numberlike.to_numpy(bool) | ~np.isnan(column.numbers)
        if max(numberlike.mean(), numberlike[column.codes[column.codes >= 0]].mean()) >= 0.5:
            odd = int(np.isfinite(column.numbers).argmin())
            raise InputError(
                f"column {name} looks numeric, but row {column.row_of(odd)} holds "
                f"{column.values[odd]!r}. Write plain numbers with no thousands marks, or give "
                "--task-set decimal=comma for 1,5, "
                "missing=WORD if it marks a missing cell, skip=N for lines above the header, or "
                f"categories={name}"
            )
    elif len(steps := np.diff(column.by_row())) and (steps == 1).all():
        raise InputError(
            f"column {name} counts the rows, and in a sorted file would give the label away: "
            f"leave it out with --task-set ignore={name}"
        )


def standardised(column: Column, seen: Ints) -> Floats:
    """Scaled on the rows `seen`. A missing cell is 0, and 1 in a further column. [N, 1 or 2]."""
    x = column.by_row()
    absent, known = np.isnan(x), x[seen][~np.isnan(x[seen])]
    z = np.nan_to_num((x - known.mean()) / (known.std() or 1)) if len(known) else np.zeros(len(x))
    return np.stack([z, absent] if absent.any() else [z], 1).astype(np.float32)


def one_hot(column: Column) -> Floats:
    """Being missing is one more category. [N, categories]."""
    return column.codes[:, None] == np.unique(column.codes)
