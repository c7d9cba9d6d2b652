"""The files that runs need on a machine with no shared disk: data, and the user's own code."""

import dataclasses
import os
import sys
from collections.abc import Sequence
from pathlib import Path

from ..envs.folders import data_folder
from . import registry
from .choice import Choice
from .fingerprint import loose_files
from .jobs import Job

Files = dict[str, bytes]  # by relative path


def pack(jobs: Sequence[Job]) -> tuple[Files, list[Job]]:
    """The files, and the same jobs with their paths relative to the unpacked folder."""
    paths: dict[str, Path] = {}
    choices = dict.fromkeys(c for job in jobs for r in job.runs for c in (r.task, r.algorithm))
    moved = {choice: choice._replace(source=_add(choice, paths)) for choice in choices}
    relocated = [
        Job(
            [dataclasses.replace(r, task=moved[r.task], algorithm=moved[r.algorithm]) for r in runs]
        )
        for (runs,) in jobs
    ]
    return {name: path.read_bytes() for name, path in paths.items()}, relocated


def unpack(files: Files, folder: Path) -> None:
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)


def enter(folder: Path) -> None:
    """Make this process find the unpacked files."""
    os.chdir(folder)
    sys.path.append(str(folder / "code"))
    os.environ["VIPER_BENCH_DATA"] = str(folder / "data")
    os.environ["MINARI_DATASETS_PATH"] = str(folder / "minari")


def _add(choice: Choice, paths: dict[str, Path]) -> str:
    """Note the choice's files in `paths`, and return its source in the bundle."""
    built, source = choice.build(), choice.source
    if choice.kind == "task" and (path := registry.table_path(source)):
        paths[f"tables/{path.name}"] = path
        return f"{registry.TABLE}tables/{path.name}"
    if registry.is_control_task(source):
        paths |= {f"minari/{name}": path for name, path in built.files().items()}
    elif choice.kind == "task":
        paths |= {f"data/{p.relative_to(data_folder()).as_posix()}": p for p in built.files()}
    module = type(built).__module__
    for name, path in loose_files(module).items():
        ending = "/__init__.py" if path.name == "__init__.py" else ".py"
        paths[f"code/{name.replace('.', '/')}{ending}"] = path
    where, _, name = source.rpartition(":")
    return f"code/{module}.py:{name}" if where.endswith(".py") else source
