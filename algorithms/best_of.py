"""A policy that tries several of its actor's actions, and takes the one its critic prefers."""

from dataclasses import dataclass

import numpy as np

from ..envs.data import Floats
from .actor_policy import ActorPolicy, relu_network


@dataclass(frozen=True)
class BestOf:
    actor: ActorPolicy
    weights: list[Floats]  # the critic's, on the standardised state and the action
    biases: list[Floats]
    noise: Floats  # [candidates, action_size]; drawn once, so that the policy is deterministic

    def act(self, states: Floats, /) -> Floats:
        states = np.asarray(states)
        blocks = np.array_split(states, max(1, len(states) // 64))  # to bound the memory
        return np.concatenate([self._best(block) for block in blocks])

    def _best(self, states: Floats) -> Floats:
        mean, std = self.actor.law(states)
        actions = np.tanh(mean[:, None] + std[:, None] * self.noise)
        repeated = self.actor.standardised(states)[:, None].repeat(len(self.noise), 1)
        pairs = np.concatenate([repeated, actions], -1)
        q = relu_network(self.weights, self.biases, pairs.reshape(-1, pairs.shape[-1]))
        return actions[np.arange(len(states)), q.reshape(actions.shape[:2]).argmax(1)]
