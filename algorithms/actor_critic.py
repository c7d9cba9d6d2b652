"""The training loop that every continuous-control method shares."""

import itertools
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from typing import Annotated, Literal, NamedTuple

import numpy as np
import torch
from pydantic import Field, PositiveFloat, PositiveInt
from pydantic.dataclasses import dataclass
from torch import Tensor

from ..envs.data import Floats
from ..envs.transitions import ControlSpec, Transitions
from . import denormals
from .actor_policy import ActorPolicy
from .base import Checkpoint, ControlAlgorithm, Cost, Progress
from .critics import Critics
from .layers import Stack

CHECK_EVERY = 250  # updates between looks for divergence
DIVERGED = 10  # times the largest value that the logged rewards allow


class Batch(NamedTuple):
    rows: Tensor  # into the data
    states: Tensor
    actions: Tensor
    rewards: Tensor
    next_states: Tensor
    discounts: Tensor  # gamma, or 0 after a termination


class Learner(ABC):
    """A method's networks and its update."""

    actor: Stack

    @abstractmethod
    def update(self, batch: Batch, step: int) -> Tensor | None:
        """One step on every network. Returns the critics' values on the batch, if it has any."""

    def state(self) -> list[Tensor]:
        """All that changes in training."""
        return [t for part in vars(self).values() if isinstance(part, Stack) for t in part.state()]

    def policy(self, shift: Floats, scale: Floats, action_size: int) -> ActorPolicy:
        arrays = [w.detach()[0].cpu().numpy().copy() for w in self.actor.weights]
        return ActorPolicy(
            arrays[::2], [bias[0] for bias in arrays[1::2]], shift, scale, action_size
        )


@dataclass(frozen=True, kw_only=True)
class ActorCritic(ControlAlgorithm):
    steps: PositiveInt = 1_000_000  # updates
    m: PositiveInt = 256  # width of every network
    depth: PositiveInt = 2  # hidden layers
    batch_size: PositiveInt = 256
    learning_rate: PositiveFloat = 3e-4
    discount: Annotated[float, Field(ge=0, lt=1)] = 0.99
    polyak: Annotated[float, Field(gt=0, le=1)] = 0.005  # rate at which targets follow
    precision: Literal["auto", "float32", "bfloat16"] = "auto"  # of the hidden layers' products
    device: str = "cpu"

    def __post_init__(self) -> None:
        """Auto is bfloat16 on a CPU with instructions for it; emulated, it is slower."""
        if self.precision == "auto":
            native = self.device == "cpu" and torch.cpu._is_avx512_bf16_supported()  # pyright: ignore[reportPrivateUsage]
            object.__setattr__(self, "precision", "bfloat16" if native else "float32")

    @abstractmethod
    def learner(self, spec: ControlSpec, generator: torch.Generator) -> Learner: ...

    def actor(self, spec: ControlSpec, outputs: int, generator: torch.Generator) -> Stack:
        sizes = [spec.state_size, *[self.m] * self.depth, outputs]
        return Stack(1, sizes, getattr(torch, self.precision), generator)

    def critics(self, spec: ControlSpec, M: int, generator: torch.Generator) -> Critics:
        sizes = [spec.state_size + spec.action_size, *[self.m] * self.depth, 1]
        return Critics(M, sizes, getattr(torch, self.precision), generator)

    def train(
        self, data: Transitions, seed: int, reports: int = 1, resume: Checkpoint | None = None
    ) -> Iterator[Progress]:
        generator = torch.Generator(self.device).manual_seed(seed)
        spec = ControlSpec(data.states.shape[1], data.actions.shape[1], transitions=len(data))
        learner = self.learner(spec, generator)
        shift = data.states.mean(0, np.float64).astype(np.float32)
        scale = data.states.std(0, np.float64).astype(np.float32) + 1e-3
        columns = self._columns(data, shift, scale)
        if resume:
            _restore(learner, generator, resume.state)
        limit = DIVERGED * max(1.0, float(np.abs(data.rewards).max())) / (1 - self.discount)
        stops = sorted({self.steps * i // reports for i in range(reports + 1)})
        start = resume.step if resume else 0
        for begin, end in itertools.pairwise([start, *(stop for stop in stops if stop > start)]):
            step, value, diverged = begin, None, False
            with denormals.flushed():
                while step < end and not diverged:
                    rows = torch.randint(
                        len(data), (self.batch_size,), generator=generator, device=self.device
                    )
                    q = learner.update(
                        Batch(rows, *(c.index_select(0, rows) for c in columns)), step
                    )
                    step += 1
                    if step % CHECK_EVERY == 0 or step == end:
                        value = None if q is None else q.detach().mean().item()
                        finite = all(w.isfinite().all() for w in learner.actor.weights)
                        diverged = not (finite and abs(value or 0) < limit)
            state = [t.cpu().numpy().copy() for t in [generator.get_state(), *learner.state()]]
            policy = learner.policy(shift, scale, spec.action_size)
            yield Progress(Checkpoint(step, state), policy, value, diverged)
            if diverged:
                return

    def cost(self, spec: ControlSpec, K: int) -> Cost:
        inputs, networks = spec.state_size + spec.action_size, getattr(self, "M", 0) + 1
        size = self.m * (inputs + self.m * (self.depth - 1))
        floats = networks * (
            8 * size + 8 * self.batch_size * self.m * self.depth + spec.transitions
        )
        rate = 6e10 if self.precision == "bfloat16" else 3e10
        seconds = self.steps * (5e-4 + 6 * networks * self.batch_size * size / rate)
        return Cost(4 * floats + 16 * spec.transitions * spec.state_size, seconds)

    def _columns(self, data: Transitions, shift: Floats, scale: Floats) -> list[Tensor]:
        """A batch's fields after `rows`, for all of the data."""
        states, next_states = ((s - shift) / scale for s in (data.states, data.next_states))
        arrays = states, data.actions, data.rewards, next_states, self.discount * ~data.terminals
        return [torch.tensor(a, dtype=torch.float32, device=self.device) for a in arrays]


def _restore(learner: Learner, generator: torch.Generator, state: Sequence[Floats]) -> None:
    random, *tensors = map(torch.tensor, state)
    generator.set_state(random)
    for mine, saved in zip(learner.state(), tensors, strict=True):
        mine.copy_(saved)
