"""The stochastic actor's law: tanh(N(mean, std^2))."""

import math
from functools import cached_property

import torch
from torch import Tensor
from torch.nn.functional import softplus

from .actor_policy import LOG_STD_RANGE


class Draw:
    """`count` samples at each state. [N, 2 A] of mean and log std -> `actions` [count, N, A]."""

    def __init__(self, outputs: Tensor, generator: torch.Generator, count: int = 1) -> None:
        self.mean, log_std = outputs.contiguous().chunk(2, -1)
        self.log_std = log_std.clamp(*LOG_STD_RANGE)
        self.noise = torch.randn(count, *log_std.shape, generator=generator, device=log_std.device)
        self.raw = torch.addcmul(self.mean, self.noise, self.log_std.exp())  # before the tanh
        self.actions = self.raw.tanh()

    @cached_property
    def log_pi(self) -> Tensor:
        """[count, N]."""
        return self._log_density(self.raw, self.noise)

    def log_pi_of(self, actions: Tensor) -> Tensor:
        """[N, A] -> [N]."""
        raw = actions.clamp(-1 + 1e-6, 1 - 1e-6).atanh()
        return self._log_density(raw, (raw - self.mean) / self.log_std.exp())

    def _log_density(self, raw: Tensor, noise: Tensor) -> Tensor:
        # log(1 - tanh(u)^2) = 2 (log 2 - u - softplus(-2 u)), which holds up where tanh saturates.
        constant = noise.square() / 2 + (math.log(2 * math.pi) / 2 + 2 * math.log(2))
        return (2 * (raw + softplus(-2 * raw)) - self.log_std - constant).sum(-1)
