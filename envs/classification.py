"""Labelled examples as a contextual bandit: reward 1 for the true label, else 0."""

from abc import abstractmethod

import numpy as np
from pydantic.dataclasses import dataclass

from .data import Dataset, Floats, Ints, Policy
from .task import TEST_CONTEXTS, Task, check_size, stream


def _held_out(examples: int) -> int:
    return min(TEST_CONTEXTS, examples // 5)


@dataclass(frozen=True, kw_only=True)
class Classification(Task):
    """The last examples are the test contexts. The log is a seeded sample of the others."""

    validation: bool = False  # for tuning: test on the examples before those, and never see them

    @property
    @abstractmethod
    def size(self) -> int:
        """The number of examples."""

    @abstractmethod
    def labels(self) -> Ints:
        """[size]."""

    @abstractmethod
    def contexts(self, rows: Ints) -> Floats:
        """Scaled without regard to any example from `max_episodes` on."""

    @property
    def max_episodes(self) -> int:
        return self.loggable(self.size)

    def loggable(self, examples: int) -> int:
        """How many of them are not held out."""
        return examples - _held_out(examples) * (1 + self.validation)

    def log(self, K: int, seed: int) -> Dataset:
        check_size("the task", K, self.max_episodes)
        rows, actions = stream(seed, "order").permutation(self.max_episodes)[:K], self.spec.actions
        labels = self.labels()[rows]
        correct = stream(seed, "correct").random(K) < 0.5
        wrong = (labels + stream(seed, "wrong").integers(1, actions, size=K)) % actions
        taken = np.where(correct, labels, wrong)
        return Dataset(
            self.spec, self.contexts(rows)[:, None], taken[:, None], 1.0 * correct[:, None]
        )

    def test_states(self, seed: int) -> Floats:
        return self.contexts(self._test_rows)

    def suboptimality(self, policy: Policy, seed: int) -> float:
        chosen = policy.act(self.test_states(seed), 0)
        return float(np.mean(chosen != self.labels()[self._test_rows]))

    @property
    def _test_rows(self) -> Ints:
        return self.max_episodes + np.arange(_held_out(self.size))
