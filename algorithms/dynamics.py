"""An ensemble of Gaussian models of the reward and the change of state, for MOPO."""

import torch
from torch import Tensor
from torch.nn.functional import softplus

from .layers import Stack, Trained, minimise
from .replay import Batch, Log

MODELS, ELITES, DEPTH = 7, 5, 4
BATCH_SIZE, LEARNING_RATE = 256, 1e-3
HELD_OUT = 1000  # transitions, but at most a fifth, on which the elites are chosen


class Dynamics:
    """Each model predicts [r, s' - s], standardised."""

    def __init__(self, log: Log, width: int, dtype: torch.dtype) -> None:
        S, A = log.spec.state_size, log.spec.action_size
        self.log, self.generator = log, log.generator
        self.models = Stack(MODELS, [S + A, *[width] * DEPTH, 2 * (S + 1)], dtype, log.generator)
        # The lowest and highest log variance, which are learnt too.
        self.bounds = Trained(log.table.new_tensor([[-10.0], [0.5]]).repeat(1, S + 1))
        self.elites = torch.arange(ELITES, device=log.table.device)
        outcomes = _outcomes(log.sample(100_000))
        self.shift, self.scale = outcomes.mean(0), outcomes.std(0) + 1e-6
        # From standardised outcomes to the task's own units, in which MOPO's penalty is set.
        self.units = self.scale * log.table.new_tensor([1, *log.scale.tolist()])

    def fit(self, steps: int) -> None:
        """Each model sees batches of its own."""
        table, device = self.log.table, self.log.table.device
        order = torch.randperm(len(table), generator=self.generator, device=device)
        held, used = order.tensor_split([min(HELD_OUT, len(table) // 5)])
        for _ in range(steps):
            picks = torch.randint(
                len(used), (MODELS * BATCH_SIZE,), generator=self.generator, device=device
            )
            batch = Batch.of(table, used[picks], self.log.spec)
            inputs = torch.cat([batch.states, batch.actions], 1).unflatten(0, (MODELS, -1))
            mean, log_var = self._law(self.models.on_rows(inputs), self.bounds.leaf)
            errors = mean - self._standardised(batch).unflatten(0, (MODELS, -1))
            surprise = (errors.square() * (-log_var).exp() + log_var).mean((1, 2)).sum()
            low, high = self.bounds.leaf
            minimise(surprise + 0.01 * (high - low).sum(), LEARNING_RATE, self.models, self.bounds)
        batch = Batch.of(table, held, self.log.spec)
        mean = self.models.frozen(batch.states, batch.actions).chunk(2, -1)[0]
        errors = (mean - self._standardised(batch)).square().sum((1, 2))
        self.elites.copy_(errors.argsort()[:ELITES])

    def step(self, states: Tensor, actions: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """A random elite's rewards [N] and next states, and every model's std [M, N, 1 + S]."""
        mean, log_var = self._law(self.models.frozen(states, actions), self.bounds.value)
        std, count, device = (log_var / 2).exp(), len(states), states.device
        who = self.elites[torch.randint(ELITES, (count,), generator=self.generator, device=device)]
        chosen = who, torch.arange(count, device=device)
        noise = torch.randn(mean.shape[1:], generator=self.generator, device=device)
        outcomes = mean[chosen].addcmul(std[chosen], noise) * self.scale + self.shift
        return outcomes[:, 0], states + outcomes[:, 1:], std * self.units

    def _standardised(self, batch: Batch) -> Tensor:
        return (_outcomes(batch) - self.shift) / self.scale

    def _law(self, outputs: Tensor, bounds: Tensor) -> tuple[Tensor, Tensor]:
        (mean, log_var), (low, high) = outputs.chunk(2, -1), bounds
        return mean, low + softplus(high - softplus(high - log_var) - low)


def _outcomes(batch: Batch) -> Tensor:
    return torch.cat([batch.rewards[:, None], batch.next_states - batch.states], 1)
