"""A trained actor as plain arrays, which acts without torch."""

from dataclasses import dataclass

import numpy as np

from ..envs.data import Floats
from ..envs.errors import InputError

LOG_STD_RANGE = -20.0, 2.0


@dataclass(frozen=True)
class ActorPolicy:
    """ReLU layers on (s - shift) / scale. The last gives a mean, then any log deviation."""

    weights: list[Floats]  # [in, out]
    biases: list[Floats]
    shift: Floats
    scale: Floats
    action_size: int

    def act(self, states: Floats, /) -> Floats:
        return np.tanh(self.law(states)[0])

    def sample(self, states: Floats, rng: np.random.Generator) -> Floats:
        return np.tanh(rng.normal(*self.law(states)))

    def law(self, states: Floats) -> tuple[Floats, Floats]:
        """The mean and the standard deviation, before the tanh."""
        outputs = relu_network(self.weights, self.biases, self.standardised(states))
        mean, log_std = outputs[:, : self.action_size], outputs[:, self.action_size :]
        return mean, np.exp(log_std.clip(*LOG_STD_RANGE))

    def standardised(self, states: Floats) -> Floats:
        states, size = np.asarray(states, np.float32), len(self.weights[0])
        if states.shape[1:] != (size,):
            raise InputError(f"states must be [N, {size}], not {list(states.shape)}")
        return (states - self.shift) / self.scale


def relu_network(weights: list[Floats], biases: list[Floats], x: Floats) -> Floats:
    for weight, bias in zip(weights[:-1], biases, strict=False):
        x = np.maximum(x @ weight + bias, 0)
    return x @ weights[-1] + biases[-1]
