"""Backward induction: the loop that every finite-action method shares. A bandit has H = 1."""

import dataclasses
from abc import abstractmethod
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from pydantic import NonNegativeFloat, PositiveFloat
from pydantic.dataclasses import dataclass

from ..envs.data import Dataset, Floats, Ints, Policy, Spec
from ..envs.errors import InputError
from .base import Algorithm, Cost

# Vectors [N, dim] -> Q [N, blocks], with each vector put in each block in turn.
Estimate = Callable[[Floats], Floats]


class Regression(NamedTuple):
    """One step's problem: fit y = r + V(s') at phi(s, a), which holds `x` in block `block`."""

    spec: Spec
    x: Floats  # [N, dim]
    block: Ints  # [N]
    y: Floats  # [N]
    seed: int
    step: int


@dataclasses.dataclass(frozen=True)
class GreedyPolicy:
    """Acts on the unclipped estimates, so that clipping creates no ties."""

    spec: Spec
    estimates: Sequence[Estimate]  # for each step
    order: Ints  # in which ties are broken

    def act(self, states: Floats, step: int = 0, /) -> Ints:
        states = np.asarray(states)
        if states.ndim != 2 or not (self.spec.features or states.shape[1] == self.spec.dim):
            raise InputError(f"states must be [N, {self.spec.dim}], not {list(states.shape)}")
        if not np.isfinite(states).all():
            raise InputError("states must be finite")
        if not 0 <= step < self.spec.horizon:
            raise InputError(f"step must be 0 to {self.spec.horizon - 1}, not {step}")
        q = action_values(self.spec, self.estimates[step], states)
        return self.order[q[:, self.order].argmax(1)]


@dataclass(frozen=True, kw_only=True)
class ValueMethod(Algorithm):
    ridge: PositiveFloat = 0.01  # the paper's lambda
    split: bool = False  # give each step its own floor(K / H) episodes
    clip: bool = True  # keep V within the range of the returns that remain
    margin: NonNegativeFloat = 0.0  # the paper's psi, added to the top of that range

    @abstractmethod
    def estimate(self, problem: Regression) -> Estimate:
        """Turn one step's regression into Q."""

    def fit(self, data: Dataset, seed: int) -> Policy:
        return self.induct(data, seed, self.estimate)

    def cost(self, spec: Spec, K: int) -> Cost:
        self.episodes_per_step(spec, K)
        return super().cost(spec, K)

    def episodes_per_step(self, spec: Spec, K: int) -> int:
        if self.split and spec.horizon > K:
            raise InputError(f"split needs K of at least H = {spec.horizon}, not {K}")
        return K // spec.horizon if self.split else K

    def induct(
        self, data: Dataset, seed: int, estimate: Callable[[Regression], Estimate]
    ) -> GreedyPolicy:
        spec, count = data.spec, self.episodes_per_step(data.spec, len(data))
        low, high = spec.reward_range
        estimates: list[Estimate] = []
        for later, step in enumerate(reversed(range(spec.horizon))):
            start = later * count if self.split else 0
            episodes = slice(start, start + count)
            y = data.rewards[episodes, step]
            if later:
                v = state_values(spec, estimates[-1], data.states[episodes, step + 1])
                y = y + (v.clip(later * low, later * high + self.margin) if self.clip else v)
            x, block = spec.encode(data.states[episodes, step], data.actions[episodes, step])
            estimates.append(estimate(Regression(spec, x, block, y, seed, step)))
        # By index, ties would favour tasks whose best action is 0.
        order = np.random.default_rng([seed, *b"ties"]).permutation(spec.actions)
        return GreedyPolicy(spec, estimates[::-1], order)


def action_values(spec: Spec, estimate: Estimate, states: Floats) -> Floats:
    """[N, size] -> [N, actions]."""
    q = estimate(spec.candidates(states)).reshape(len(states), spec.actions)
    if not np.isfinite(q).all():
        raise FloatingPointError("the fit gave values that are NaN or infinite")
    return q


def state_values(spec: Spec, estimate: Estimate, states: Floats) -> Floats:
    """max_a Q(s, a), computed once for each distinct state. [N, size] -> [N]."""
    order = np.lexsort(states.T)  # many times faster than np.unique(axis=0)
    ordered = states[order]
    new = np.concatenate([[True], (ordered[1:] != ordered[:-1]).any(1)])
    values = np.empty(len(states))
    values[order] = action_values(spec, estimate, ordered[new]).max(1)[new.cumsum() - 1]
    return values
