"""The data types of continuous control."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from .data import Floats, Ints
from .errors import InputError


class ControlSpec(NamedTuple):
    """Algorithms see each action scaled to [-1, 1], whatever the simulator's bounds."""

    state_size: int
    action_size: int
    horizon: int | None = None  # the simulator's time limit
    transitions: int = 0  # in all of the task's data


class ControlPolicy(Protocol):
    def act(self, states: Floats, /) -> Floats:
        """[N, state_size] -> [N, action_size]."""
        ...


class Episode(NamedTuple):
    states: Floats  # [T + 1, state_size]
    actions: Floats  # [T, action_size]
    rewards: Floats  # [T]
    terminated: bool  # False where it was only cut off, by a time limit or the end of a file


@dataclass(frozen=True)
class Transitions:
    """N steps, episode after episode."""

    states: Floats  # [N, state_size]
    actions: Floats  # [N, action_size]
    rewards: Floats  # [N]
    next_states: Floats  # [N, state_size]
    terminals: NDArray[np.bool_]  # [N]; only a termination stops the bootstrap
    lengths: Ints  # of the episodes
    healthy: Floats | None = None  # the termination rule, where it is known: see `healthy_box`

    @classmethod
    def of(cls, episodes: Sequence[Episode]) -> Transitions:
        if not episodes:
            raise InputError("there are no episodes")
        for index, (states, actions, rewards, _) in enumerate(episodes):
            if not 0 < len(rewards) == len(actions) == len(states) - 1:
                raise InputError(
                    f"episode {index} has {len(states)} observations, {len(actions)} actions and "
                    f"{len(rewards)} rewards; T steps need T + 1 observations"
                )
        lengths = np.array([len(episode.rewards) for episode in episodes])
        terminals = np.zeros(lengths.sum(), bool)
        terminals[lengths.cumsum() - 1] = [episode.terminated for episode in episodes]
        parts = [(e.states[:-1], e.actions, e.rewards, e.states[1:]) for e in episodes]
        arrays = [np.concatenate(column, dtype=np.float32) for column in zip(*parts, strict=True)]
        if not all(np.isfinite(array).all() for array in arrays):
            raise InputError("observations, actions and rewards must be finite")
        return cls(arrays[0], arrays[1], arrays[2], arrays[3], terminals, lengths)

    def __len__(self) -> int:
        return len(self.rewards)

    def returns(self) -> Floats:
        """Of each episode, undiscounted."""
        starts = self.lengths.cumsum() - self.lengths
        return np.add.reduceat(self.rewards.astype(np.float64), starts)

    def healthy_box(self) -> Floats:
        """[2, state_size] of lows and highs, outside which an episode terminates.

        Without a known rule, a side lies halfway between the logged states and the nearest
        terminal state beyond them, and is open where there is none.
        """
        if self.healthy is not None:
            return self.healthy
        alive = np.concatenate([self.states, self.next_states[~self.terminals]])
        low, high, ends = alive.min(0), alive.max(0), self.next_states[self.terminals]
        below = ends.max(0, where=ends < low, initial=-np.inf)
        above = ends.min(0, where=ends > high, initial=np.inf)
        return np.stack([low + below, high + above]) / 2

    def arrays(self) -> dict[str, NDArray[Any]]:
        return {name: array for name, array in vars(self).items() if name != "healthy"}

    def select(self, episodes: Ints) -> Transitions:
        """A copy of these episodes, in their logged order."""
        chosen = np.isin(np.arange(len(self.lengths)), episodes)
        rows = chosen.repeat(self.lengths)
        arrays = self.states, self.actions, self.rewards, self.next_states
        s, a, r, s2 = (array[rows] for array in arrays)
        return Transitions(s, a, r, s2, self.terminals[rows], self.lengths[chosen], self.healthy)
