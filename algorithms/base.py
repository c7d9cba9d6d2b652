"""What every algorithm provides, and what it may provide."""

from abc import ABC, abstractmethod
from collections.abc import Hashable, Iterator
from typing import Any, NamedTuple, Protocol, runtime_checkable

from numpy.typing import NDArray
from pydantic import ConfigDict

from ..envs.data import Dataset, Policy, Spec
from ..envs.transitions import ControlPolicy, ControlSpec, Transitions


class Cost(NamedTuple):
    """A rough forecast. It refuses what cannot fit, orders the work and gives the time left."""

    bytes: float
    seconds: float  # on one core
    training_seconds: float = 0.0  # on top of `seconds`; runs that share training pay it once


class Algorithm(ABC):
    """A frozen dataclass of settings. The runner fills in a field named `device`."""

    __pydantic_config__ = ConfigDict(extra="forbid", allow_inf_nan=False)

    @abstractmethod
    def fit(self, data: Dataset, seed: int) -> Policy:
        """Learn from a log. The same data and seed give the same policy."""

    def cost(self, spec: Spec, K: int) -> Cost:
        """Forecast a fit, or raise `InputError` if these settings cannot serve this task."""
        return Cost(bytes=0, seconds=0.1)


class Checkpoint(NamedTuple):
    step: int
    state: list[NDArray[Any]]  # all that is needed to go on from here


class Progress(NamedTuple):
    """A point in a long training."""

    checkpoint: Checkpoint
    policy: ControlPolicy
    value: float | None = None  # the critics' mean on a batch
    diverged: bool = False  # if so, this is the last report


class ControlAlgorithm(ABC):
    """An algorithm for continuous actions: a frozen dataclass of settings, like `Algorithm`."""

    __pydantic_config__ = Algorithm.__pydantic_config__

    @abstractmethod
    def train(
        self, data: Transitions, seed: int, reports: int = 1, resume: Checkpoint | None = None
    ) -> Iterator[Progress]:
        """Report at even intervals, the last time at the end. Resuming changes no result."""

    def fit(self, data: Transitions, seed: int) -> ControlPolicy:
        *_, last = self.train(data, seed)
        if last.diverged:
            raise FloatingPointError(f"training diverged by step {last.checkpoint.step}")
        return last.policy

    def cost(self, spec: ControlSpec, K: int) -> Cost:
        return Cost(bytes=0, seconds=60)


class Training(Protocol):
    members: int
    seconds: float  # spent so far


@runtime_checkable
class SharesTraining(Protocol):
    """An algorithm whose training can go on with more data, or serve several runs.

    Among runs with one key, the runner starts the training of the one with the most members and
    hands it to each `fit`, in order of K. Sharing saves time and never changes a policy.
    """

    @property
    def members(self) -> int: ...

    def training_key(self, K: int) -> Hashable | None:
        """None where nothing may be shared."""

    def start(self, spec: Spec, seed: int) -> Training: ...

    def fit(self, data: Dataset, seed: int, training: Any = None) -> Policy: ...


def training_key(algorithm: object, K: int) -> Hashable | None:
    return algorithm.training_key(K) if isinstance(algorithm, SharesTraining) else None
