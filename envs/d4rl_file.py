"""Read the episodes of a D4RL-style .hdf5 or .npz file."""

import zipfile
import zlib
from pathlib import Path
from typing import Any

import h5py
import numpy as np

from .episodes import OPTIONAL, REQUIRED, Arrays, split
from .errors import InputError
from .transitions import Episode


def read_episodes(path: Path) -> list[Episode]:
    try:
        return split(_read(path))
    except InputError as error:
        raise InputError(f"{path}: {error}") from error


def _read(path: Path) -> Arrays:
    def wanted(file: Any) -> Arrays:
        return {key: np.asarray(file[key]) for key in REQUIRED + OPTIONAL if key in file}

    with path.open("rb") as stream:
        try:
            if h5py.is_hdf5(path):
                with h5py.File(stream) as file:
                    return wanted(file)
            with np.lib.npyio.NpzFile(stream, allow_pickle=False) as archive:
                return wanted(archive)
        except (OSError, ValueError, EOFError, zipfile.BadZipFile, zlib.error) as error:
            raise InputError(f"not a whole .hdf5 or .npz file of plain arrays ({error})") from error
