"""What every task provides."""

from abc import ABC, abstractmethod
from pathlib import Path

import numpy as np
from pydantic import ConfigDict

from .data import Dataset, Floats, Policy, Spec
from .errors import InputError

TEST_CONTEXTS = 1000


class Task(ABC):
    """A frozen dataclass of settings. A seed fixes the problem, its log and its test contexts."""

    __pydantic_config__ = ConfigDict(extra="forbid", allow_inf_nan=False)

    @property
    @abstractmethod
    def spec(self) -> Spec: ...

    @property
    def max_episodes(self) -> int | None:
        """The largest K, or None where episodes are generated."""
        return None

    def log_bytes(self, K: int) -> int:
        """Roughly the memory that making and copying a log takes."""
        return 32 * K * self.spec.horizon * (self.spec.dim + self.spec.actions // self.spec.horizon)

    def source_hash(self) -> str:
        """Fetch and hash any data that does not follow from the task's code and settings."""
        return ""

    def files(self) -> list[Path]:
        """Those that another machine needs, below the data folder."""
        return []

    def summary(self) -> str:
        """What the user should check about how their data was read."""
        return ""

    @abstractmethod
    def log(self, K: int, seed: int) -> Dataset:
        """The first K episodes of the seed's log: a larger K only appends."""

    @abstractmethod
    def test_states(self, seed: int) -> Floats:
        """`TEST_CONTEXTS` start states, drawn apart from the log."""

    @abstractmethod
    def suboptimality(self, policy: Policy, seed: int) -> float:
        """V*(s) - V^pi(s) under the mean rewards, averaged over start states."""


def check_size(name: str, K: int, most: int | None) -> None:
    if most is not None and most < K:
        raise InputError(f"{name} holds {most:,} episodes: K must be 1 to {most}, not {K}")


def stream(seed: int, purpose: str) -> np.random.Generator:
    """Each array has a generator of its own, so that its first K entries do not depend on K."""
    return np.random.default_rng([seed, *purpose.encode()])


def unit_length(x: Floats) -> Floats:
    return x / np.linalg.norm(x, axis=-1, keepdims=True)
