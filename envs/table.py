"""A user's labelled table as a bandit."""

import hashlib
import re
import shlex
from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path
from typing import Annotated, Literal, NamedTuple

import numpy as np
from pydantic import Field, NonNegativeInt
from pydantic.dataclasses import dataclass

from . import table_file
from .classification import Classification
from .data import Floats, Ints, Spec
from .errors import InputError
from .table_columns import MAX_CATEGORIES, Column, check_numbers, one_hot, standardised
from .task import stream, unit_length

MIN_ROWS, MAX_VALUES = 10, 2**28

Text = Annotated[str, Field(coerce_numbers_to_str=True)]


class Examples(NamedTuple):
    contexts: Floats
    labels: Ints
    summary: str


@dataclass(frozen=True, kw_only=True)
class Table(Classification):
    """A column goes by its name, or by its position from 0; -1 is the last."""

    dataset: str  # the file
    label: Text = ""
    # Lists, with spaces between the items.
    ignore: Text = ""  # columns to leave out
    categories: Text = ""  # columns whose numbers are only names
    missing: Text = "? NA N/A n/a #N/A NaN nan NULL null None"  # besides an empty cell
    decimal: Literal["point", "comma"] = "point"
    separator: str | None = None
    header: bool | None = None
    skip: NonNegativeInt | None = None  # lines above the table
    encoding: str = "utf-8"

    @property
    def examples(self) -> Examples:
        try:
            state = Path(self.dataset).expanduser().stat()
            return _examples(self, state.st_mtime_ns, state.st_size)
        except InputError as error:
            raise InputError(f"{self.dataset}: {error}") from error

    @property
    def size(self) -> int:
        return len(self.examples.labels)

    @property
    def spec(self) -> Spec:
        return Spec(int(self.labels().max()) + 1, self.examples.contexts.shape[1])

    def labels(self) -> Ints:
        return self.examples.labels

    def contexts(self, rows: Ints) -> Floats:
        return self.examples.contexts[rows]

    def source_hash(self) -> str:
        contexts, labels, _ = self.examples
        return hashlib.sha256(contexts.tobytes() + labels.tobytes()).hexdigest()

    def summary(self) -> str:
        return self.examples.summary


@lru_cache(maxsize=4)
def _examples(task: Table, *version: int) -> Examples:
    if not task.label:
        raise InputError("say which column is the label, with --label NAME or --label POSITION")
    named = not re.fullmatch(r"-?\d+", task.label)
    missing = _items(task.missing)
    header = True if named and task.header is None else task.header
    dialect = table_file.Dialect(task.separator, header, task.skip, task.encoding, ["", *missing])
    cells = table_file.read(Path(task.dataset).expanduser(), dialect)
    names = [str(name).strip() for name in cells.text.columns]
    columns = [Column.of(text, missing, task.decimal) for _, text in cells.text.items()]
    rows = len(cells.text)
    if rows < MIN_ROWS:
        raise InputError(f"it has {rows} rows, and at least {MIN_ROWS} are needed")
    target = _position(task.label, names)
    label = columns[target]
    stray = (label.codes == label.codes[0]).sum() == 1 and task.skip is None
    row_as_header = cells.header and task.header is None and names[target] in label.values
    if cells.doubtful or (
        not named and (row_as_header or (stray and len(label.values) < rows / 2))
    ):
        raise InputError(
            "its first row may or may not hold the columns' names: give the label by name, or "
            "--task-set header=true or header=false, with skip=N for the N lines above the table"
        )
    shown = names if cells.header else [str(place) for place in range(len(names))]
    _check_label(shown[target], label)
    left_out = {target, *(_position(item, names) for item in _items(task.ignore))}
    coded = {_position(item, names) for item in _items(task.categories)}
    kept = {i: column for i, column in enumerate(columns) if i not in left_out and column.values}
    order = stream(0, "rows").permutation(rows)  # files often come sorted by label
    seen = order[: task.loggable(rows)]
    contexts, numeric = _encoded(kept, shown, coded, seen)
    summary = (
        f"{rows:,} rows, {'a' if cells.header else 'no'} header, {cells.skipped} lines skipped "
        f"above it; {numeric} numeric and {len(kept) - numeric} categorical columns; label "
        f"{shown[target]} has {len(label.values)} classes ({', '.join(label.values[:5])}"
        f"{', ...' * (len(label.values) > 5)})"
    )
    return Examples(contexts[order], label.codes[order].astype(np.int64), summary)


def _encoded(
    columns: dict[int, Column], names: Sequence[str], coded: set[int], seen: Ints
) -> tuple[Floats, int]:
    """Unit vectors, and the number of numeric columns. A constant keeps the length's meaning."""
    if not columns:
        raise InputError("it has no column besides the label")
    for place in sorted(columns.keys() - coded):
        check_numbers(shlex.quote(names[place]), columns[place])
    numeric = {place for place, column in columns.items() if column.is_numeric} - coded
    texts = {place: columns[place] for place in columns if place not in numeric}
    for place, column in texts.items():
        if len(column.values) > MAX_CATEGORIES:
            raise InputError(
                f"column {names[place]} has {len(column.values):,} categories, and the limit is "
                f"{MAX_CATEGORIES:,}: leave it out with --task-set ignore={place}"
            )
    rows = len(next(iter(columns.values())).codes)
    if (width := len(numeric) + sum(len(c.values) for c in texts.values())) * rows > MAX_VALUES:
        raise InputError(f"{rows:,} rows of {width:,} features exceed {MAX_VALUES:,} values")
    parts = [one_hot(texts[i]) if i in texts else standardised(columns[i], seen) for i in columns]
    return unit_length(np.hstack([*parts, np.ones((rows, 1))], dtype=np.float32)), len(numeric)


def _check_label(name: str, label: Column) -> None:
    if (label.codes < 0).any():
        raise InputError(
            f"row {label.row_of(-1)} has no label in column {name}. Fill it in or delete the row; "
            "if a word such as NA is a class, give --task-set missing='?'"
        )
    if not 2 <= len(label.values) <= min(MAX_CATEGORIES, len(label.codes) // 2):
        raise InputError(
            f"column {name} has {len(label.values):,} different values. A label needs 2 to "
            f"{MAX_CATEGORIES:,} classes, and at most half as many as there are rows"
        )


def _position(column: str, names: Sequence[str]) -> int:
    found = {place for place, name in enumerate(names) if name == column.strip()}
    if re.fullmatch(r"-?\d+", column) and -len(names) <= int(column) < len(names):
        found.add(int(column) % len(names))
    if len(found) > 1:
        raise InputError(f"{column!r} fits columns {sorted(found)}: give its position from the end")
    if not found:
        raise InputError(
            f"it has no column {column!r}. Give a position from 0 to {len(names) - 1}, or one of: "
            f"{', '.join(names[:30])}. If these are not its names, give --task-set skip=N for the "
            "N lines above them"
        )
    return found.pop()


def _items(text: str) -> list[str]:
    try:
        return shlex.split(text)
    except ValueError as error:
        raise InputError(f"{text!r} has an unmatched quote") from error
