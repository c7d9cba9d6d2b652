"""One run: what identifies it, and the columns that travel with its rows."""

import hashlib
import importlib.metadata
import json
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Any

from .choice import Choice
from .fingerprint import Fingerprint, fingerprint

Row = dict[str, Any]


@dataclass(frozen=True)
class Run:
    task: Choice
    algorithm: Choice
    K: int
    seed: int
    measure: str  # the module that makes the rows
    device: str  # its kind; a timing also names the model, since it holds for no other
    data_hash: str
    code: Fingerprint

    @cached_property
    def identity(self) -> Row:
        return {
            "task": self.task.name,
            "algorithm": self.algorithm.name,
            "seed": self.seed,
            "K": self.K,
            "settings": _without_device(self.algorithm.settings),
            "task_settings": self.task.settings,
            "data_hash": self.data_hash,
            "code_hash": self.code.code_hash,
            "libraries": json.dumps(self.code.libraries),
            "device": self.device,
        }

    @cached_property
    def key(self) -> str:
        return hashlib.sha256(json.dumps([self.measure, self.identity]).encode()).hexdigest()[:32]

    def row(self, status: str = "ok", **measured: Any) -> Row:
        algorithm = self.algorithm.build()
        return self.identity | {
            "H": self.task.build().spec.horizon,
            "m": getattr(algorithm, "m", None),
            "M": getattr(algorithm, "M", None),
            "status": status,
            "precision": getattr(algorithm, "precision", None),
            "version": _version(),
            "key": self.key,
            **measured,
        }


def code_of(task: Choice, algorithm: Choice, measure: str) -> Fingerprint:
    modules = (type(choice.build()).__module__ for choice in (task, algorithm))
    return fingerprint(*modules, f"viper_bench.benchmarks.{measure}")


@cache
def _without_device(settings: str) -> str:
    """Which of several like GPUs ran it makes no difference."""
    return json.dumps({k: v for k, v in json.loads(settings).items() if k != "device"})


@cache
def _version() -> str:
    return importlib.metadata.version("viper-bench")
