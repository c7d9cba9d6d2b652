"""Experiments as TOML declarations, with presets."""

from collections.abc import Sequence
from importlib import resources
from pathlib import Path
from typing import Annotated, Any, Literal, NamedTuple, cast

import tomlkit
from pydantic import BaseModel, ConfigDict, Field, NonNegativeInt, PositiveInt, ValidationError
from tomlkit.exceptions import TOMLKitError

from ..envs.errors import InputError
from . import registry
from .choice import describe

Settings = dict[str, Any]  # a list as a value is swept


class Sweep(BaseModel):
    """Every combination of its settings, for each K and seed."""

    model_config = ConfigDict(extra="forbid")

    task: str
    stand_in: str | None = None  # takes the task's place where its data cannot be had
    task_settings: Settings = {}
    K: list[PositiveInt] = []  # by default 1,000, or all of a control task's episodes
    seeds: PositiveInt = 5
    first_seed: NonNegativeInt = 0
    settings: Settings = {}  # for each algorithm that has the field, unless it sets its own
    algorithms: Annotated[dict[str, Settings], Field(min_length=1)]


class Experiment(BaseModel):
    model_config = ConfigDict(extra="forbid")

    name: str
    preset: str = "default"
    note: str = ""  # printed on the figure
    plot: Literal["sweep", "figure2", "figure3", "figure4", "figure5", "table2", "tune"] = "sweep"
    sweeps: Annotated[dict[str, Sweep], Field(min_length=1)]

    @property
    def measure(self) -> str:
        return "timing" if self.plot == "figure4" else "score"


def built_in(name: str) -> Path:
    return Path(str(resources.files("viper_bench.benchmarks") / "experiments" / f"{name}.toml"))


class Declaration(NamedTuple):
    """An experiment as it is written, with all of its presets."""

    name: str
    document: tomlkit.TOMLDocument

    @classmethod
    def read(cls, source: str | Path) -> Declaration:
        """A figure's name, or a TOML file."""
        path = built_in(str(source)) if source in registry.FIGURES else Path(source)
        try:
            return cls(path.stem, tomlkit.parse(path.read_text("utf-8-sig")))
        except FileNotFoundError:
            choices = [*registry.FIGURES, "FILE.toml"]
            raise registry.unknown("experiment or file", str(source), choices) from None
        except (TOMLKitError, UnicodeError) as error:
            raise InputError(f"{path} is not TOML in UTF-8: {error}") from error

    @classmethod
    def of(cls, tasks: Sequence[str], algorithms: Sequence[str], K: Sequence[int]) -> Declaration:
        """Every algorithm on every task."""
        names = {registry.row_name("task", task): task for task in tasks}
        if len(names) < len(set(tasks)):
            raise InputError("two tasks would share one name: rename a file or a class")
        document = tomlkit.document()
        document["defaults"] = {"K": list(K), "algorithms": {name: {} for name in algorithms}}
        document["sweeps"] = {name: {"task": task} for name, task in names.items()}
        return cls("sweep", document)

    @property
    def presets(self) -> dict[str, Any]:
        return {"default": {}} | _pop_table(self.document.unwrap(), "presets")

    def resolve(self, preset: str = "default") -> Experiment:
        """Lay the preset over the file, and then each sweep over the table `defaults`."""
        document, presets = self.document.unwrap(), self.presets
        document.pop("presets", None)
        if preset not in presets:
            raise registry.unknown("preset", preset, presets)
        document = _merge(document, _pop_table(presets, preset))
        defaults, sweeps = _pop_table(document, "defaults"), _pop_table(document, "sweeps")
        sweeps = {name: _merge(defaults, _pop_table(sweeps, name)) for name in list(sweeps)}
        return validate(document | {"name": self.name, "preset": preset, "sweeps": sweeps})


def validate(document: dict[str, Any]) -> Experiment:
    try:
        return Experiment.model_validate(document)
    except ValidationError as error:
        raise InputError(describe(error)) from error


def _pop_table(parent: dict[str, Any], key: str) -> dict[str, Any]:
    table = parent.pop(key, {})
    if not isinstance(table, dict):
        raise InputError(f"{key} must be a table, not {table!r}")
    return cast(dict[str, Any], table)


def _merge(under: dict[str, Any], over: dict[str, Any]) -> dict[str, Any]:
    """Tables are merged, and other values replaced. `false` takes out a table or a name."""
    gone = {key for key in over if over[key] is False and isinstance(under.get(key), dict | str)}
    both = [key for key in over if isinstance(over[key], dict) and isinstance(under.get(key), dict)]
    merged = under | over | {key: _merge(under[key], over[key]) for key in both}
    return {key: value for key, value in merged.items() if key not in gone}
