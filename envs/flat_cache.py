"""Minari data sets as flat arrays, cached by the content of Minari's files and of their readers."""

import hashlib
import inspect
import zipfile
from contextlib import suppress
from dataclasses import MISSING, fields
from functools import cache
from pathlib import Path
from typing import Any
from urllib.parse import quote

import numpy as np
from numpy.typing import NDArray

from . import minari_store
from .files import replacing
from .folders import data_folder
from .simulator import Simulator
from .transitions import Transitions


def load(dataset_id: str) -> Transitions:
    names = [field.name for field in fields(Transitions) if field.default is MISSING]
    return Transitions(**_read(dataset_id, *names))


def digest(dataset_id: str) -> str:
    """Of the arrays, without loading them."""
    return _read(dataset_id, "digest")["digest"].item()


def _read(dataset_id: str, *names: str) -> dict[str, NDArray[Any]]:
    """A data set has one file, so that a stale copy is replaced and none pile up."""
    cached = data_folder() / "flat" / f"{quote(dataset_id, safe='')}.npz"
    source = _source(minari_store.stamp(dataset_id))
    with (
        suppress(FileNotFoundError, KeyError, ValueError, zipfile.BadZipFile),
        cached.open("rb") as stream,
        np.lib.npyio.NpzFile(stream) as file,
    ):
        if file["source"] == source:
            return {name: file[name] for name in names}
    arrays, content = minari_store.read(dataset_id).arrays(), hashlib.sha256()
    for array in arrays.values():
        content.update(np.ascontiguousarray(array).data)
    arrays |= {"digest": np.array(content.hexdigest()), "source": np.array(source)}
    cached.parent.mkdir(parents=True, exist_ok=True)
    with replacing(cached) as file:
        np.savez(file, allow_pickle=False, **arrays)
    return {name: arrays[name] for name in names}


@cache
def _source(stamp: minari_store.Stamp) -> str:
    readers = [Path(inspect.getfile(part)) for part in (minari_store, Simulator, Transitions)]
    content = hashlib.sha256()
    for path in [*(path for path, _ in stamp), *readers]:
        with path.open("rb") as file:
            content.update(hashlib.file_digest(file, "sha256").digest())
    return content.hexdigest()
