"""Continuous-control tasks: a data set in the Minari store, and the simulator that scores on it."""

import dataclasses
import hashlib
import json
from abc import ABC, abstractmethod
from functools import cached_property
from pathlib import Path

from pydantic import PositiveInt
from pydantic.dataclasses import dataclass

from . import flat_cache, minari_store
from .errors import DataUnavailableError
from .minari_store import Header
from .simulator import Simulator
from .task import Task, check_size, stream
from .termination import known_box
from .transitions import ControlPolicy, ControlSpec, Transitions


@dataclass(frozen=True, kw_only=True)
class ControlTask(ABC):
    __pydantic_config__ = Task.__pydantic_config__

    dataset: str  # what follows "d4rl/", "recipe/" or "minari:" in the task's name
    evaluations: PositiveInt = 10  # points on the learning curve; each is also a checkpoint
    episodes: PositiveInt = 10  # in each evaluation

    @property
    @abstractmethod
    def minari_id(self) -> str: ...

    @abstractmethod
    def create(self) -> None:
        """Put the data set into the Minari store."""

    def expected(self) -> Header | None:
        """What the header will roughly be, where that is known without the data."""
        return None

    def is_ready(self) -> bool:
        return minari_store.exists(self.minari_id)

    def fetch(self) -> None:
        if not self.is_ready():
            self.create()

    @property
    def header(self) -> Header:
        if not self.is_ready() and (expected := self.expected()):
            return expected
        self.fetch()
        return minari_store.header(self.minari_id)

    @cached_property
    def simulator(self) -> Simulator:
        return Simulator(self.header.env)

    @cached_property
    def spec(self) -> ControlSpec:
        sizes = self.simulator.state_size, self.simulator.action_size
        return ControlSpec(*sizes, self.simulator.horizon, self.header.transitions)

    @property
    def max_episodes(self) -> int:
        return self.header.episodes

    def log_bytes(self, K: int) -> int:
        return 8 * self.spec.transitions * (2 * self.spec.state_size + self.spec.action_size)

    def files(self) -> dict[str, Path]:
        """By their place in the Minari store."""
        folder = minari_store.folder(self.minari_id)
        return {
            f"{self.minari_id}/data/{path.relative_to(folder).as_posix()}": path
            for path in minari_store.files(self.minari_id)
        }

    def summary(self) -> str:
        return "" if self.header.reference else "no reference scores: only returns are reported"

    def source_hash(self) -> str:
        self.fetch()
        env, reference, _, _ = self.header
        wrappers = [(wrapper.name, wrapper.kwargs) for wrapper in env.additional_wrappers]
        about = [env.id, env.kwargs, env.max_episode_steps, wrappers, reference]
        about.append(flat_cache.digest(self.minari_id))
        return hashlib.sha256(json.dumps(about).encode()).hexdigest()

    def log(self, K: int | None = None, seed: int = 0) -> Transitions:
        """All episodes, or a seeded sample of K. A larger K holds a smaller one's episodes."""
        self.fetch()
        env = self.header.env
        healthy = known_box(env.name, env.kwargs or env.additional_wrappers)
        data = dataclasses.replace(flat_cache.load(self.minari_id), healthy=healthy)
        if K is None or len(data.lengths) == K:
            return data
        check_size(self.dataset, K, len(data.lengths))
        return data.select(stream(seed, "episodes").permutation(len(data.lengths))[:K])

    def mean_return(self, policy: ControlPolicy, seed: int) -> float:
        starts = stream(seed, "evaluation").integers(2**31, size=self.episodes).tolist()
        return self.simulator.mean_return(policy.act, starts)

    def score(self, mean_return: float) -> float | None:
        """100 (return - low) / (high - low), or None without reference scores."""
        if (reference := self.header.reference) is None:
            return None
        return 100 * (mean_return - reference[0]) / (reference[1] - reference[0])


class MinariTask(ControlTask):
    """Any data set in the local Minari store with vector states and continuous actions."""

    @property
    def minari_id(self) -> str:
        return minari_store.full_id(self.dataset)

    def create(self) -> None:
        raise DataUnavailableError(
            f"there is no data set in {minari_store.folder(self.minari_id).parent}: "
            f"run `minari download {self.minari_id}` or `viper-bench data import`"
        )
