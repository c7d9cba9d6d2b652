"""The settings that decide what a network learns."""

import math
from collections.abc import Iterator
from typing import Annotated, Literal

import torch
from pydantic import Field, NonNegativeFloat, PositiveFloat, PositiveInt
from pydantic.dataclasses import dataclass

from ..envs.data import Spec
from ..envs.errors import InputError
from .networks import MLP, Network, Symmetric


@dataclass(frozen=True, kw_only=True)
class Recipe:
    m: PositiveInt = 64  # width
    network: Literal["mlp", "symmetric"] = "mlp"
    dropout: Annotated[float, Field(ge=0, lt=1)] = 0.2
    optimizer: Literal["adam", "gd"] = "adam"
    learning_rate: PositiveFloat = 1e-3  # on the mean squared error
    schedule: Literal["constant", "cosine"] = "constant"  # of the learning rate, in each round
    weight_decay: NonNegativeFloat = 0.0  # as in AdamW
    batch_size: PositiveInt | None = 64  # None takes all samples
    steps: PositiveInt = 2000  # updates in one round
    round_size: PositiveInt | None = None  # new samples in each round; None is one round on all
    full_rounds: PositiveInt | None = None  # after so many rounds, steps fall as 1 / round
    # Adds lambda |W - W0|^2, or lambda |W + zeta - W0|^2, to the sum of squared errors.
    regularizer: Literal["anchored", "perturbed"] | None = None
    device: str = "cpu"

    def __post_init__(self) -> None:
        if self.network == "symmetric" and self.m % 2:
            raise InputError(f"the symmetric network needs an even m, not {self.m}")

    def build(self, spec: Spec) -> Network:
        kind = MLP if self.network == "mlp" else Symmetric
        return kind(spec, self.m, torch.device(self.device))

    def learning_rates(self, steps: int) -> Iterator[float]:
        turn = math.pi / steps if self.schedule == "cosine" else 0.0
        return (self.learning_rate * (1 + math.cos(turn * step)) / 2 for step in range(steps))

    def rounds(self, samples: int) -> list[tuple[int, int]]:
        """The samples seen and the steps taken in each round."""
        size = self.round_size or samples
        seen = [*range(size, samples, size), samples]
        full = self.full_rounds or len(seen)
        return [(n, max(1, self.steps * min(i, full) // i)) for i, n in enumerate(seen, 1)]
