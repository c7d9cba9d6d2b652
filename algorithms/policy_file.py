"""Save a policy as plain arrays and JSON, so that loading one runs no code from the file.

A policy is a dataclass whose fields are arrays, numbers, text, lists, or more such dataclasses.
Any other class can give its fields by a method `saved`, and take them by a class method `loaded`.
"""

import dataclasses
import json
import pkgutil
import zipfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from ..envs.errors import InputError
from ..envs.files import replacing

FORMAT_VERSION = 2
# The only classes that a file can ask for, besides those that the caller hands in.
OURS = {
    "Spec": "envs.data",
    "ActorPolicy": "algorithms.actor_policy",
    "BestOf": "algorithms.best_of",
    "GreedyPolicy": "algorithms.induction",
    "Regression": "algorithms.induction",
    "LinearQ": "algorithms.ridge",
    "NeuralQ": "algorithms.neural",
    "NeuralGreedy": "algorithms.neural_greedy",
    "NeuraLCB": "algorithms.neuralcb",
    "NeuraLCBDiag": "algorithms.neuralcb",
    "NeuralVIPeR": "algorithms.neural_viper",
    "NeuralEnsemble": "algorithms.neural_ensemble",
}


def save(policy: object, path: str | Path) -> None:
    arrays: list[Any] = []
    tree = json.dumps(_tree(policy, arrays, type(policy).__name__))
    with replacing(Path(path)) as file:
        np.savez(file, *arrays, version=FORMAT_VERSION, tree=tree, allow_pickle=False)


def load(path: str | Path, *classes: type) -> Any:
    """`classes` are any of your own that the policy is made of."""
    try:
        with Path(path).open("rb") as stream, np.lib.npyio.NpzFile(stream) as file:
            if file["version"] > FORMAT_VERSION:
                raise InputError(f"{path} is from a later release: upgrade viper-bench")
            tree = _version_1(file) if file["version"] == 1 else json.loads(str(file["tree"]))
            return _built(tree, file, {_name(kind): kind for kind in classes})
    except InputError:
        raise
    except (KeyError, ValueError, TypeError, AttributeError, zipfile.BadZipFile) as error:
        raise InputError(f"{path} is damaged, or is not a saved policy") from error


def _tree(value: Any, arrays: list[Any], where: str) -> Any:
    if isinstance(value, np.generic):
        value = value.item()
    if value is None or isinstance(value, int | float | str):
        return value
    if isinstance(value, np.ndarray) and not value.dtype.hasobject:
        arrays.append(value)
        return {"array": f"arr_{len(arrays) - 1}"}
    if type(value) in (list, tuple):
        items = [_tree(item, arrays, where) for item in value]
        return items if isinstance(value, list) else {"tuple": items}
    fields = {
        name: _tree(item, arrays, f"{where}.{name}") for name, item in _fields(value, where).items()
    }
    return {"class": _name(type(value)), "fields": fields}


def _fields(value: Any, where: str) -> dict[str, Any]:
    if hasattr(value, "saved"):
        return value.saved()
    if hasattr(value, "_asdict"):
        return value._asdict()
    if dataclasses.is_dataclass(value):
        return {f.name: getattr(value, f.name) for f in dataclasses.fields(value) if f.init}
    raise UnsavableError(
        f"cannot save {where}, a {type(value).__name__}: a policy must be a dataclass of NumPy "
        "arrays, numbers, text, lists and other such dataclasses"
    )


def _name(kind: type) -> str:
    """A user's class never passes for one of ours, whatever it is called."""
    ours = kind.__module__ == f"viper_bench.{OURS.get(kind.__name__)}"
    return kind.__name__ if ours else f"your {kind.__name__}"


def _built(tree: Any, arrays: Mapping[str, Any], classes: dict[str, type]) -> Any:
    match tree:
        case list():
            return [_built(item, arrays, classes) for item in tree]
        case {"tuple": items}:
            return tuple(_built(items, arrays, classes))
        case {"array": name}:
            return arrays[name]
        case {"class": name, "fields": fields}:
            if name not in classes and name not in OURS:
                raise InputError(f"this policy holds {name}: pass that class when loading it")
            kind = classes.get(name) or pkgutil.resolve_name(f"viper_bench.{OURS[name]}:{name}")
            built = {key: _built(item, arrays, classes) for key, item in fields.items()}
            return getattr(kind, "loaded", kind)(**built)
        case _:
            return tree


def _version_1(file: Mapping[str, Any]) -> Any:
    """It held an `ActorPolicy`, under fixed names."""
    layers = range(file["layers"])
    fields = {
        "weights": [{"array": f"weight{i}"} for i in layers],
        "biases": [{"array": f"bias{i}"} for i in layers],
        "shift": {"array": "shift"},
        "scale": {"array": "scale"},
        "action_size": int(file["actions"]),
    }
    return {"class": "ActorPolicy", "fields": fields}


class UnsavableError(InputError):
    """The policy holds something other than plain data."""
