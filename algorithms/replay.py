"""The logged transitions on a device, with standardised states, and batches of them."""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from ..envs.transitions import ControlSpec, Transitions


class Batch(NamedTuple):
    rows: Tensor  # into the table that was sampled
    states: Tensor
    actions: Tensor
    rewards: Tensor
    next_states: Tensor
    discounts: Tensor  # gamma, or 0 after a termination

    @classmethod
    def of(cls, table: Tensor, rows: Tensor, spec: ControlSpec) -> Batch:
        """`table` has a row for each transition."""
        widths = [spec.state_size, spec.action_size, 1, spec.state_size, 1]
        s, a, r, following, discounts = table.index_select(0, rows).split(widths, 1)
        return cls(rows, s, a, r[:, 0], following, discounts[:, 0])


def as_rows(
    states: Tensor, actions: Tensor, rewards: Tensor, next_states: Tensor, discounts: Tensor
) -> Tensor:
    """The table that `Batch.of` reads."""
    return torch.column_stack([states, actions, rewards, next_states, discounts])


class Log:
    def __init__(self, data: Transitions, discount: float, generator: torch.Generator) -> None:
        self.data, self.generator = data, generator
        self.spec = ControlSpec(data.states.shape[1], data.actions.shape[1], transitions=len(data))
        self.shift = data.states.mean(0, np.float64).astype(np.float32)
        self.scale = data.states.std(0, np.float64).astype(np.float32) + 1e-3
        s, following = ((x - self.shift) / self.scale for x in (data.states, data.next_states))
        fields = [s, data.actions, data.rewards, following, discount * ~data.terminals]
        table = as_rows(*(torch.as_tensor(field, dtype=torch.float32) for field in fields))
        self.table = table.to(generator.device)

    def sample(self, count: int, table: Tensor | None = None) -> Batch:
        """With replacement, from the log or from another table like its own."""
        table = self.table if table is None else table
        rows = torch.randint(len(table), (count,), generator=self.generator, device=table.device)
        return Batch.of(table, rows, self.spec)
