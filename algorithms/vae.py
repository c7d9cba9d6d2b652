"""A conditional VAE of the logged actions: BEAR's model of the behaviour policy."""

import torch
from torch import Tensor
from torch.nn.functional import mse_loss

from ..envs.transitions import ControlSpec
from .layers import Stack, minimise

KL_WEIGHT = 0.5
LATENT_CLIP = 0.5  # samples stay near the mode


class ActionVAE:
    def __init__(
        self, spec: ControlSpec, width: int, dtype: torch.dtype, generator: torch.Generator
    ) -> None:
        S, A = spec.state_size, spec.action_size
        self.latent, self.generator = 2 * A, generator
        self.encoder = Stack(1, [S + A, width, width, 2 * self.latent], dtype, generator)
        self.decoder = Stack(1, [S + self.latent, width, width, A], dtype, generator)

    def update(self, states: Tensor, actions: Tensor, learning_rate: float) -> None:
        mean, log_std = self.encoder(states, actions).squeeze(0).chunk(2, -1)
        log_std = log_std.clamp(-4, 15)
        std = log_std.exp()
        z = mean.addcmul(std, self._normal(len(states)))
        kl = ((mean.square() + std.square() - 1) / 2 - log_std).mean()
        loss = mse_loss(self.decoder(states, z).tanh(), actions[None]) + KL_WEIGHT * kl
        minimise(loss, learning_rate, self.encoder, self.decoder)

    def sample(self, states: Tensor, count: int) -> Tensor:
        """Actions before their tanh. [N, S] -> [count, N, A]."""
        z = self._normal(count, len(states)).clamp_(-LATENT_CLIP, LATENT_CLIP)
        return self.decoder.frozen(states, z)[0]

    def _normal(self, *shape: int) -> Tensor:
        generator = self.generator
        return torch.randn(*shape, self.latent, generator=generator, device=generator.device)
