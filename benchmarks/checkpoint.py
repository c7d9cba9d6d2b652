"""A control run's state between evaluations, as plain arrays and JSON."""

import json
import zipfile
from pathlib import Path
from typing import Any

import numpy as np

from ..algorithms.base import Checkpoint
from ..envs.errors import InputError
from ..envs.files import replacing

FORMAT_VERSION = 1
Curve = list[dict[str, Any]]  # a row for each evaluation so far


def save(path: Path, point: Checkpoint, curve: Curve) -> None:
    about = {"version": FORMAT_VERSION, "step": point.step, "arrays": len(point.state)}
    with replacing(path) as file:
        np.savez(file, *point.state, about=json.dumps(about | {"curve": curve}))


def load(path: Path) -> tuple[Checkpoint | None, Curve]:
    """Without a whole checkpoint the run starts over, which gives the same result."""
    try:
        with path.open("rb") as stream, np.lib.npyio.NpzFile(stream) as file:
            about = json.loads(str(file["about"]))
            state = [file[f"arr_{index}"] for index in range(about["arrays"])]
    except FileNotFoundError, KeyError, ValueError, zipfile.BadZipFile:
        return None, []
    if about["version"] > FORMAT_VERSION:
        raise InputError(f"{path} is from a later release: upgrade viper-bench")
    return Checkpoint(about["step"], state), about["curve"]
