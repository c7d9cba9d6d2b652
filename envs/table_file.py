"""Read a CSV, TSV or parquet file as cells of text. DuckDB finds the dialect."""

import itertools
import re
import tempfile
from pathlib import Path
from typing import Any, NamedTuple

import duckdb
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from .errors import InputError

MAX_BYTES = 2**29
SEPARATORS = {"comma": ",", "semicolon": ";", "tab": "\t", "space": " ", "pipe": "|"}
# No line is a comment, and every row is looked at.
FIXED = {"comment": "", "quote": '"', "escape": '"', "sample_size": -1}


class Dialect(NamedTuple):
    """None is left to DuckDB."""

    separator: str | None
    header: bool | None
    skip: int | None
    encoding: str
    missing: list[str]  # cells that are no sign of a header


class Cells(NamedTuple):
    text: pd.DataFrame  # an empty cell is null
    header: bool
    skipped: int  # lines above the table
    doubtful: bool  # nothing sets the header apart from the rows: they are all text


def read(path: Path, dialect: Dialect) -> Cells:
    if path.stat().st_size > MAX_BYTES:
        raise InputError(f"it is over the limit of {MAX_BYTES // 2**20} MiB")
    if path.suffix.lower() in (".parquet", ".pq"):
        return Cells(_without_blank_rows(_parquet(path)), header=True, skipped=0, doubtful=False)
    try:
        text = path.read_text(dialect.encoding).removeprefix("\ufeff")
    except (UnicodeError, LookupError) as error:
        raise InputError(
            f"it is not {dialect.encoding} text. Save it as CSV in UTF-8, or name its encoding, as "
            "in --task-set encoding=cp1252 or encoding=utf-16"
        ) from error
    with tempfile.TemporaryDirectory() as folder, duckdb.connect() as database:
        copy = Path(folder, "table.csv")  # DuckDB would take the user's path for a pattern or a URL
        copy.write_text(re.sub(r"(?m)^[ \t]+$", "", text), "utf-8", newline="")
        return _csv(database, copy, dialect)


def _without_blank_rows(text: pd.DataFrame) -> pd.DataFrame:
    blank = text
    for place in range(text.shape[1]):  # after the first column, few rows are left to look at
        blank = blank[blank.iloc[:, place].astype("string").fillna("").str.strip() == ""]
    return text.drop(index=blank.index)


def _parquet(path: Path) -> pd.DataFrame:
    try:
        table = pq.read_table(path)
        for field in table.schema:
            if pa.types.is_nested(field.type):
                raise InputError(f"column {field.name} holds lists: give each entry its own column")
        # pandas stores an index without a name as such a column.
        names = [name for name in table.column_names if not name.startswith("__index_level_")]
        return pd.DataFrame({name: table[name].cast(pa.string()).to_pandas() for name in names})
    except (pa.ArrowException, OSError, KeyError) as error:
        raise InputError(f"it is not a whole parquet file of numbers and text ({error})") from error


def _csv(database: duckdb.DuckDBPyConnection, path: Path, dialect: Dialect) -> Cells:
    separator = SEPARATORS.get(dialect.separator or "", dialect.separator)
    given = {"delim": separator, "header": dialect.header, "skip": dialect.skip}
    options = FIXED | {key: value for key, value in given.items() if value is not None}
    try:
        found = _call(database, "sniff_csv", path, options | {"nullstr": dialect.missing}).iloc[0]
    except duckdb.Error:
        raise _uneven(database, path, options) from None
    width, skipped, header = len(found["Columns"]), int(found["SkipRows"]), bool(found["HasHeader"])
    if width < 2:
        raise _uneven(database, path, options)
    _check_lines(path, dialect, found["Delimiter"], skipped)
    options |= {"delim": found["Delimiter"], "header": header, "skip": skipped}
    text = _call(database, "read_csv", path, options | {"all_varchar": True})
    for _, column in text.select_dtypes(exclude="number").items():
        for cell in column[column.str.contains("\n", na=False, regex=False)]:
            if cell.count(found["Delimiter"]) >= width - 1:
                raise InputError(f"a stray quote makes one cell of several rows: {cell[:60]!r}")
    all_text = all(column["type"] == "VARCHAR" for column in found["Columns"])
    return Cells(
        _without_blank_rows(text), header, skipped, header and all_text and dialect.header is None
    )


def _check_lines(path: Path, dialect: Dialect, separator: str, skipped: int) -> None:
    """What DuckDB took for titles, and for the separator, must be beyond doubt."""
    with path.open(encoding="utf-8") as file:
        for number, line in zip(range(1, skipped + 1), file, strict=False):
            if separator in line and dialect.skip is None:
                raise InputError(
                    f"line {number} has other cells than the rows from line {skipped + 1} on. "
                    f"Mend the file, or leave those lines out with --task-set skip={skipped}"
                )
        rows = [line for line in itertools.islice(file, 100) if line.strip()]
    for name in ("semicolon", "tab") if separator == "," and dialect.separator is None else ():
        if all(SEPARATORS[name] in line for line in rows):
            raise InputError(
                f"its rows hold both commas and {name}s: give --task-set separator={name}, with "
                "decimal=comma for numbers such as 1,5, or else separator=comma"
            )


def _uneven(database: duckdb.DuckDBPyConnection, path: Path, options: dict[str, Any]) -> InputError:
    """Read it again, leniently, only to name the line."""
    try:
        _call(database, "read_csv", path, options | {"all_varchar": True, "store_rejects": True})
        rejects = database.execute("SELECT line, csv_line FROM reject_errors ORDER BY 1").fetchone()
    except duckdb.Error:
        rejects = None
    where = f" (see line {rejects[0]}: {rejects[1][:60]!r})" if rejects else ""
    return InputError(
        f"its lines do not all split into the same two or more cells{where}. Mend the file, or "
        f"give --task-set separator=NAME ({', '.join(SEPARATORS)}), or skip=N for lines above it"
    )


def _call(
    database: duckdb.DuckDBPyConnection, function: str, path: Path, options: dict[str, Any]
) -> pd.DataFrame:
    named = "".join(f", {key} = ${key}" for key in options)
    return database.execute(f"FROM {function}($path{named})", options | {"path": str(path)}).df()
