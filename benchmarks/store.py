"""Parquet files: one for each finished run, and one tidy table for each experiment."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pyarrow as pa
import pyarrow.parquet as pq

from ..envs.errors import InputError
from ..envs.files import replacing

if TYPE_CHECKING:
    import pandas as pd

SCHEMA_VERSION = 1

# In every table, in this order. Other columns follow, with the types of their values.
COLUMNS: dict[str, pa.DataType] = {
    **dict.fromkeys(["task", "algorithm"], pa.string()),
    **dict.fromkeys(["seed", "K", "H", "m", "M"], pa.int64()),
    "status": pa.string(),
    **dict.fromkeys(["suboptimality", "fit_seconds", "select_seconds"], pa.float64()),
    "step": pa.int64(),
    **dict.fromkeys(["return", "score"], pa.float64()),
    **dict.fromkeys(["error", "precision"], pa.string()),
}


class Store:
    """A folder of runs, each named by its key. Several processes may write to it at once."""

    def __init__(self, out: Path) -> None:
        self.folder = out / "runs"

    def path(self, key: str) -> Path:
        return self.folder / f"{key}.parquet"

    def checkpoint(self, key: str) -> Path:
        return self.folder / f"{key}.checkpoint.npz"

    def policy(self, key: str) -> Path:
        return self.folder.parent / "policies" / f"{key}.npz"

    def get(self, key: str) -> list[dict[str, Any]] | None:
        """None if the run is missing or its file is damaged: either way, it is computed again."""
        try:
            return read(self.path(key)).to_pylist()
        except FileNotFoundError, DamagedFileError:
            return None

    def put(self, key: str, rows: Sequence[dict[str, Any]]) -> None:
        write(self.path(key), rows)
        self.checkpoint(key).unlink(missing_ok=True)


class DamagedFileError(InputError):
    """Not parquet, cut short, or not written by this program."""


def write(path: Path, rows: Sequence[dict[str, Any]]) -> None:
    names = dict.fromkeys([*COLUMNS, *(name for row in rows for name in row)])
    columns = {name: pa.array([row.get(name) for row in rows], COLUMNS.get(name)) for name in names}
    columns["schema_version"] = pa.array([SCHEMA_VERSION] * len(rows))
    with replacing(path) as file:
        pq.write_table(pa.table(columns), file, compression="zstd", write_page_checksum=True)


def frame(path: str | Path) -> pd.DataFrame:
    """A stored table."""
    return read(Path(path)).to_pandas()


def read(path: Path) -> pa.Table:
    content = path.read_bytes()
    try:
        file = pq.ParquetFile(pa.BufferReader(content), page_checksum_verification=True)
        table = file.read(use_threads=False)
        version = table["schema_version"].to_numpy().max()
    except (pa.ArrowException, OSError, KeyError, ValueError) as error:
        raise DamagedFileError(f"{path} is damaged, or holds no viper-bench results") from error
    if version > SCHEMA_VERSION:
        raise InputError(
            f"{path} has schema version {version}, and this release reads up to "
            f"{SCHEMA_VERSION}: upgrade viper-bench"
        )
    return table
