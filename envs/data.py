"""The data types that pass between tasks and algorithms."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from .errors import InputError

Floats = NDArray[np.floating]
Ints = NDArray[np.integer]


@dataclass(frozen=True)
class Spec:
    """All that an algorithm may know of a task besides its log.

    The feature phi(s, a) has `blocks` blocks of `dim` entries, and one block is non-zero. Without
    `features`, block a holds the state. With it, the only block is `features(states, actions)`.
    """

    actions: int
    dim: int
    horizon: int = 1
    reward_range: tuple[float, float] = (0.0, 1.0)  # of the mean reward of one step
    features: Callable[[Floats, Ints], Floats] | None = None  # [N, size], [N] -> [N, dim]

    @property
    def blocks(self) -> int:
        return self.actions if self.features is None else 1

    def encode(self, states: Floats, actions: Ints) -> tuple[Floats, Ints]:
        """phi(s, a) as its non-zero block [N, dim] and that block's index [N]."""
        if self.features is None:
            return states, actions
        return self.features(states, actions), np.zeros_like(actions)

    def candidates(self, states: Floats) -> Floats:
        """Vectors [N', dim] that, each put in every block, list phi(s, a) in [N, actions] order."""
        if self.features is None:
            return states
        actions = np.tile(np.arange(self.actions), len(states))
        return self.features(states.repeat(self.actions, 0), actions)


@dataclass(frozen=True)
class Dataset:
    """K logged episodes of H steps, oldest first."""

    spec: Spec
    states: Floats  # [K, H, state size]
    actions: Ints  # [K, H]
    rewards: Floats  # [K, H]

    def __post_init__(self) -> None:
        shape = (len(self.states), self.spec.horizon)
        shapes = (self.states.shape[:-1], self.actions.shape, self.rewards.shape)
        if not len(self) or any(found != shape for found in shapes):
            raise InputError(
                f"states must be [K, H, size], and actions and rewards [K, H], with K >= 1 and "
                f"H = {shape[1]}; got {self.states.shape}, {self.actions.shape} and "
                f"{self.rewards.shape}"
            )
        if self.spec.features is None and self.states.shape[-1] != self.spec.dim:
            raise InputError(f"states have size {self.states.shape[-1]}, not {self.spec.dim}")
        check_actions(self.actions, self.spec)
        if not (np.isfinite(self.states).all() and np.isfinite(self.rewards).all()):
            raise InputError("states and rewards must be finite")

    def __len__(self) -> int:
        return len(self.states)

    def first(self, K: int) -> Dataset:
        """A copy of the first K episodes."""
        states, actions, rewards = self.states[:K], self.actions[:K], self.rewards[:K]
        return Dataset(self.spec, states.copy(), actions.copy(), rewards.copy())


class Policy(Protocol):
    def act(self, states: Floats, step: int = 0, /) -> Ints:
        """One action [N] for each state [N, size], at a step counted from 0."""
        ...


def check_actions(actions: Ints, spec: Spec) -> None:
    if actions.dtype.kind not in "iu" or actions.min() < 0 or actions.max() >= spec.actions:
        raise InputError(f"actions must be integers from 0 to {spec.actions - 1}")
