"""What the neural methods share: train an ensemble at each step, then read Q from it."""

import inspect
from abc import abstractmethod
from collections.abc import Callable, Hashable
from dataclasses import fields, replace
from functools import cache
from typing import Any, ClassVar

from pydantic.dataclasses import dataclass
from torch import Tensor

from ..envs.data import Dataset, Floats, Policy, Spec
from .base import Cost
from .ensemble import Ensemble, as_floats
from .group import group_size
from .induction import Estimate, Regression, ValueMethod
from .recipe import Recipe
from .trainer import Trainer


@dataclass(frozen=True, kw_only=True)
class NeuralMethod(ValueMethod, Recipe):
    """Only the last step's targets are plain rewards, so only its training can be shared."""

    precision: ClassVar[str] = "float32"
    reads_log: ClassVar[bool] = True  # whether `q_function` does; if so, a saved policy holds it

    @property
    def members(self) -> int:
        return 1

    @property
    def noise(self) -> float:
        """The standard deviation of xi."""
        return 0.0

    @abstractmethod
    def q_function(self, ensemble: Ensemble, problem: Regression) -> Callable[[Tensor], Tensor]:
        """x [N, dim] -> Q [N, blocks]."""

    def estimate(self, problem: Regression, trainer: Trainer | None = None) -> Estimate:
        trainer = trainer or self.start(problem.spec, problem.seed)
        return NeuralQ(self, trainer.fit(problem).first(self.members), problem)

    def fit(self, data: Dataset, seed: int, training: Trainer | None = None) -> Policy:
        if training is None:
            return super().fit(data, seed)
        last = data.spec.horizon - 1
        return self.induct(
            data, seed, lambda step: self.estimate(step, training if step.step == last else None)
        )

    def start(self, spec: Spec, seed: int) -> Trainer:
        return Trainer(self, self.noise, self.ridge, self.members, spec, seed)

    def training_key(self, K: int) -> Hashable | None:
        if not _trains_as_usual(type(self)):
            return None
        recipe = tuple(getattr(self, field.name) for field in fields(Recipe))
        ridge = self.ridge if self.regularizer else None
        return recipe, self.noise, ridge, self.split, None if self.round_size else K

    def cost(self, spec: Spec, K: int) -> Cost:
        K, net, M = self.episodes_per_step(spec, K), self.build(spec), self.members
        batch, group = self.batch_size or K, group_size(net, M, self.batch_size)
        products = self.m * (spec.dim + self.m * (net.depth - 1))
        step = 1e-4 * M / group + M * (batch * products / 2e10 + net.size / 3e9)
        training = step * sum(steps for _, steps in self.rounds(K))
        acting = spec.horizon * M * 1000 * spec.actions * products / 3e10
        floats = (
            M * net.size * (6 + spec.horizon)
            + group * (4 * K + batch * 8 * (spec.dim + self.m))
            + (M + 32) * spec.actions * (1000 + self.m)
        )
        return Cost(4 * floats, acting + training * (spec.horizon - 1), training)


@cache
def _trains_as_usual(subclass: type[NeuralMethod]) -> bool:
    """One that replaces more than how Q is read may learn other weights, and so shares nothing."""
    return all(
        getattr(subclass, name) is ours
        for name, ours in inspect.getmembers(NeuralMethod, inspect.isfunction)
        if not name.startswith("__") and name not in ("q_function", "cost")
    )


class NeuralQ:
    """One step's estimate. It is saved as its method and weights, and loads onto the CPU."""

    def __init__(self, method: NeuralMethod, ensemble: Ensemble, problem: Regression) -> None:
        self.method, self.ensemble, self.spec = method, ensemble, problem.spec
        self.problem = problem if method.reads_log else None
        self.q = ensemble.estimate(method.q_function(ensemble, problem))

    def __call__(self, x: Floats) -> Floats:
        return self.q(x)

    def saved(self) -> dict[str, Any]:
        weights = [w.cpu().numpy() for w in self.ensemble.weights]
        method = replace(self.method, device="cpu")
        return {"method": method, "spec": self.spec, "weights": weights, "problem": self.problem}

    @classmethod
    def loaded(
        cls, method: NeuralMethod, spec: Spec, weights: list[Floats], problem: Regression | None
    ) -> NeuralQ:
        network = method.build(spec)
        ensemble = Ensemble(network, [as_floats(w, network.device) for w in weights])
        unread: Any = None
        return cls(method, ensemble, problem or Regression(spec, *[unread] * 5))
