"""Minari data sets as flat arrays, cached by the content of Minari's files and of their readers."""

import hashlib
import inspect
import zipfile
from pathlib import Path

import numpy as np

from . import minari_store
from .files import replacing
from .folders import data_folder
from .simulator import Simulator
from .transitions import Transitions


def load(dataset_id: str) -> Transitions:
    readers = [Path(inspect.getfile(part)) for part in (minari_store, Simulator, Transitions)]
    digest = hashlib.sha256()
    for path in minari_store.files(dataset_id) + readers:
        with path.open("rb") as file:
            digest.update(hashlib.file_digest(file, "sha256").digest())
    cached = data_folder() / "flat" / f"{digest.hexdigest()[:32]}.npz"
    try:
        with cached.open("rb") as stream, np.lib.npyio.NpzFile(stream) as file:
            return Transitions(**file)
    except (FileNotFoundError, TypeError, ValueError, zipfile.BadZipFile):
        data = minari_store.read(dataset_id)
    cached.parent.mkdir(parents=True, exist_ok=True)
    with replacing(cached) as file:
        np.savez(file, allow_pickle=False, **data.arrays())
    return data
