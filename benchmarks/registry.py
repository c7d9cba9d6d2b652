"""Names for tasks and algorithms. Built-in and outside classes load the same way, on demand."""

import dataclasses
import difflib
import importlib
import re
from collections.abc import Iterable
from functools import cache
from pathlib import Path
from typing import Any, Literal

from ..envs.d4rl_facts import NAMES
from ..envs.errors import InputError
from ..envs.extras import require_control
from .plugins import import_file

Kind = Literal["task", "algorithm"]
MINARI, TABLE = "minari:", "table:"

BUILT_IN: dict[Kind, dict[str, str]] = {
    "task": {
        "cos": "envs.synthetic:Cos",
        "exp": "envs.synthetic:Exp",
        "quadratic": "envs.synthetic:Quadratic",
        "mnist": "envs.images:Mnist",
        "fashion-mnist": "envs.images:FashionMnist",
        "mnist-5k": "envs.images:Mnist5k",
        "linear-mdp": "envs.linear_mdp:LinearMDP",
        "cos-mdp": "envs.cos_mdp:CosMDP",
        f"{TABLE}FILE": "envs.table:Table",
        **{f"d4rl/{name}-v2": "envs.d4rl:D4RL" for name in NAMES},
        **{f"recipe/{name}": "benchmarks.recipe:RecipeTask" for name in NAMES},
        f"{MINARI}ID": "envs.control_task:MinariTask",
    },
    "algorithm": {
        "lin-greedy": "algorithms.lin_greedy:LinGreedy",
        "linlcb": "algorithms.linlcb:LinLCB",
        "lin-viper": "algorithms.lin_viper:LinVIPeR",
        "neural-greedy": "algorithms.neural_greedy:NeuralGreedy",
        "neuralcb": "algorithms.neuralcb:NeuraLCB",
        "neuralcb-diag": "algorithms.neuralcb:NeuraLCBDiag",
        "neural-viper": "algorithms.neural_viper:NeuralVIPeR",
        "neural-ensemble": "algorithms.neural_ensemble:NeuralEnsemble",
        "bc": "algorithms.bc:BC",
        "td3-bc": "algorithms.td3_bc:TD3BC",
        "bear": "algorithms.bear:BEAR",
        "uwac": "algorithms.uwac:UWAC",
        "cql": "algorithms.cql:CQL",
        "mopo": "algorithms.mopo:MOPO",
        "pbrl": "algorithms.pbrl:PBRL",
        "sac-n": "algorithms.sac_n:SACN",
        "iql": "algorithms.iql:IQL",
        "viper": "algorithms.viper:VIPeR",
    },
}
FIGURES = {
    "figure2": "Figure 2: episodic MDPs, sub-optimality against K.",
    "figure3": "Figure 3: contextual bandits, sub-optimality against K.",
    "figure4": "Figure 4: time to select actions, against K and m.",
    "figure5": "Figure 5: sub-optimality against ensemble size.",
    "table2": "Table 2: continuous control on D4RL.",
}
BASES: dict[Kind, list[str]] = {
    "task": ["envs.task:Task"],
    "algorithm": ["algorithms.base:Algorithm", "algorithms.base:ControlAlgorithm"],
}


def is_built_in(kind: Kind, source: str) -> bool:
    return source in BUILT_IN[kind] or (kind == "task" and source.startswith((MINARI, TABLE)))


def dataset(kind: Kind, source: str) -> str | None:
    """The part of a task's name that says which data set or file it is."""
    found = re.fullmatch(f"(?:d4rl/|recipe/|{MINARI}|{TABLE})(.*)", source)
    return found[1] if found and kind == "task" and is_built_in(kind, source) else None


def table_path(source: str) -> Path | None:
    return Path(source.removeprefix(TABLE)).expanduser() if source.startswith(TABLE) else None


def is_control_task(source: str) -> bool:
    return dataset("task", source) is not None and not source.startswith(TABLE)


def row_name(kind: Kind, source: str) -> str:
    """An outside class or a file goes by its own name: rows hold no paths."""
    if kind == "task" and (path := table_path(source)):
        return TABLE + path.name
    return source if is_built_in(kind, source) else source.rpartition(":")[2]


@cache
def load(kind: Kind, source: str) -> type[Any]:
    """The class behind a built-in name, `file.py:Class` or `package.module:Class`."""
    if kind == "task" and is_control_task(source):
        require_control()
    if is_built_in(kind, source):
        pattern = f"{TABLE}FILE" if source.startswith(TABLE) else f"{MINARI}ID"
        name = source if source in BUILT_IN[kind] else pattern
        return _find(f"viper_bench.{BUILT_IN[kind][name]}")
    if ":" not in source:
        raise unknown(kind, source, [*BUILT_IN[kind], "FILE.py:Class"])
    found, bases = _find(source), tuple(_find(f"viper_bench.{base}") for base in BASES[kind])
    if not (issubclass(found, bases) and dataclasses.is_dataclass(found)):
        names = " or ".join(base.__name__ for base in bases)
        raise InputError(f"{source} must be a dataclass and a subclass of {names}")
    return found


def kind_of(source: str) -> Kind:
    if is_built_in("task", source):
        return "task"
    is_task = ":" in source and issubclass(_find(source), _find(f"viper_bench.{BASES['task'][0]}"))
    return "task" if is_task else "algorithm"


def unknown(what: str, name: str, choices: Iterable[str]) -> InputError:
    choices = list(choices)
    close = difflib.get_close_matches(name, choices, n=1)
    hint = f" (did you mean {close[0]!r}?)" if close else ""
    return InputError(f"unknown {what} {name!r}{hint}; choose from: {', '.join(choices) or 'none'}")


def _find(source: str) -> type[Any]:
    where, _, name = source.rpartition(":")
    try:
        module = import_file(where) if where.endswith(".py") else importlib.import_module(where)
    except InputError:
        raise
    except Exception as error:
        raise InputError(f"cannot import {where}: {type(error).__name__}: {error}") from error
    classes = {key: value for key, value in vars(module).items() if isinstance(value, type)}
    if name not in classes:
        own = [key for key, value in classes.items() if value.__module__ == module.__name__]
        raise unknown(f"class in {where}:", name, own)
    return classes[name]
