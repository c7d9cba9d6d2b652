"""The training loop that every continuous-control method shares."""

import itertools
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from typing import Annotated, Final, Literal

import numpy as np
import torch
from pydantic import Field, PositiveFloat, PositiveInt
from pydantic.dataclasses import dataclass
from torch import Tensor

from ..envs.data import Floats
from ..envs.transitions import ControlPolicy, ControlSpec, Transitions
from . import cuda_graphs, denormals
from .actor_policy import ActorPolicy
from .base import Checkpoint, ControlAlgorithm, Cost, Progress
from .critics import Critics
from .layers import Stack, Trained
from .replay import Batch, Log

CHECK_EVERY = 250  # updates between looks for divergence
DIVERGED = 10  # times the largest value that the logged rewards allow
PHASES = 1000  # schedules move in thousandths of the budget

Share = Annotated[float, Field(ge=0, le=1)]


class Learner[Method: ActorCritic](ABC):
    """A method's networks and its update."""

    actor: Stack

    def __init__(self, method: Method, log: Log) -> None:
        self.method: Final = method
        self.log, self.generator = log, log.generator

    def phase(self, step: int) -> int:
        """All that an update may know of the step. Work between updates also goes here."""
        return 0

    def thousandths(self, step: int) -> int:
        """Of the budget: the phase of a method with a schedule."""
        return PHASES * step // self.method.steps

    def is_past(self, share: float, step: int) -> bool:
        """Whether this share of the budget is spent: the phase of a method with a warm-up."""
        return step >= share * self.method.steps

    def batch(self) -> Batch:
        return self.log.sample(self.method.batch_size)

    @abstractmethod
    def update(self, batch: Batch, phase: int) -> Tensor | None:
        """One step on every network. Returns the critics' values on the batch, if it has any.

        A GPU replays it as a graph, so it changes tensors in place and never reads a value out.
        """

    def sizes(self, inputs: int, outputs: int) -> list[int]:
        return [inputs, *[self.method.m] * self.method.depth, outputs]

    def make_actor(self, outputs: int) -> Stack:
        sizes = self.sizes(self.log.spec.state_size, outputs)
        return Stack(1, sizes, self.method.dtype, self.generator)

    def make_critics(self, M: int, inputs: int) -> Critics:
        return Critics(M, self.sizes(inputs, 1), self.method.dtype, self.generator)

    def parts(self) -> list[Trained]:
        return [part for part in vars(self).values() if isinstance(part, Trained)]

    def state(self) -> list[Tensor]:
        """All that changes in training."""
        return [tensor for part in self.parts() for tensor in part.state()]

    def restore(self, state: Sequence[Floats]) -> None:
        random, *tensors = map(torch.tensor, state)
        self.generator.set_state(random)
        for mine, saved in zip(self.state(), tensors, strict=True):
            mine.copy_(saved)
        for part in self.parts():
            part.restored()

    def actor_policy(self) -> ActorPolicy:
        log = self.log
        return ActorPolicy(*self.actor.arrays(), log.shift, log.scale, log.spec.action_size)

    def policy(self) -> ControlPolicy:
        return self.actor_policy()


@dataclass(frozen=True, kw_only=True)
class ActorCritic(ControlAlgorithm):
    steps: PositiveInt = 1_000_000  # updates
    m: PositiveInt = 256  # width of the actor and the critics
    depth: PositiveInt = 2  # their hidden layers
    batch_size: PositiveInt = 256
    learning_rate: PositiveFloat = 3e-4
    discount: Annotated[float, Field(ge=0, lt=1)] = 0.99
    polyak: Annotated[float, Field(gt=0, le=1)] = 0.005  # rate at which targets follow
    precision: Literal["auto", "float32", "bfloat16"] = "auto"  # of the hidden layers' products
    graphs: bool = True  # on a GPU, replay each update as a CUDA graph
    device: str = "cpu"

    def __post_init__(self) -> None:
        """Auto is bfloat16 on a CPU with instructions for it; emulated, it is slower."""
        if self.precision == "auto":
            native = self.device == "cpu" and torch.cpu.get_capabilities().get("avx512_bf16")
            object.__setattr__(self, "precision", "bfloat16" if native else "float32")

    @property
    def dtype(self) -> torch.dtype:
        return getattr(torch, self.precision)

    @abstractmethod
    def learner(self, log: Log) -> Learner[ActorCritic]: ...

    def passes(self) -> float:
        """Roughly, an update's work in forward passes of one network over one batch."""
        return 12

    def train(
        self, data: Transitions, seed: int, reports: int = 1, resume: Checkpoint | None = None
    ) -> Iterator[Progress]:
        generator = torch.Generator(self.device).manual_seed(seed)
        learner = self.learner(Log(data, self.discount, generator))
        if resume:
            learner.restore(resume.state)

        def plain(phase: int) -> Tensor | None:
            return learner.update(learner.batch(), phase)

        graphed = self.graphs and generator.device.type == "cuda"
        update = cuda_graphs.replayed(plain, generator) if graphed else plain
        limit = DIVERGED * max(1.0, float(np.abs(data.rewards).max())) / (1 - self.discount)
        stops = sorted({self.steps * i // reports for i in range(reports + 1)})
        start = resume.step if resume else 0
        for begin, end in itertools.pairwise([start, *(stop for stop in stops if stop > start)]):
            step, value, diverged = begin, None, False
            with denormals.flushed():
                while step < end and not diverged:
                    q = update(learner.phase(step))
                    step += 1
                    if step % CHECK_EVERY == 0 or step == end:
                        value = None if q is None else q.mean().item()
                        finite = learner.actor.value.isfinite().all()
                        diverged = not (finite and abs(value or 0) < limit)
            state = [t.cpu().numpy().copy() for t in [generator.get_state(), *learner.state()]]
            yield Progress(Checkpoint(step, state), learner.policy(), value, diverged)
            if diverged:
                return

    def cost(self, spec: ControlSpec, K: int) -> Cost:
        inputs, networks = spec.state_size + spec.action_size, getattr(self, "M", 2) + 1
        size, rows = self.m * (inputs + self.m * (self.depth - 1)), self.passes() * self.batch_size
        floats = networks * (10 * size + spec.transitions) + 2 * rows * self.m * self.depth
        rate = 6e10 if self.precision == "bfloat16" else 3e10
        seconds = self.steps * (1e-3 + rows * (size + 100 * self.m * self.depth) / rate)
        return Cost(4 * floats + 16 * spec.transitions * spec.state_size, seconds)
