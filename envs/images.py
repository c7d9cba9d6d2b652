"""Image classification as a contextual bandit: reward 1 for the true label, else 0."""

import hashlib
from abc import abstractmethod
from functools import cache
from typing import ClassVar

import numpy as np
from pydantic.dataclasses import dataclass

from . import mnist_files
from .data import Dataset, Floats, Ints, Policy, Spec
from .folders import data_folder
from .task import TEST_CONTEXTS, Task, stream, unit_length

LABELS = 10


@dataclass(frozen=True)
class ImageBandit(Task):
    """The last 1,000 images are the test contexts. The log is a seeded sample of the others."""

    size: ClassVar[int] = 60_000

    @abstractmethod
    def read(self) -> tuple[Ints, Ints]:
        """Pixels [size, 784] and labels [size]."""

    @property
    def spec(self) -> Spec:
        return Spec(LABELS, 28 * 28)

    @property
    def max_episodes(self) -> int:
        return self.size - TEST_CONTEXTS

    def source_hash(self) -> str:
        pixels, labels = self.read()
        return hashlib.sha256(pixels.tobytes() + labels.tobytes()).hexdigest()

    def log(self, K: int, seed: int) -> Dataset:
        rows = stream(seed, "order").permutation(self.max_episodes)[:K]
        labels = self.read()[1][rows]
        correct = stream(seed, "correct").random(K) < 0.5
        wrong = (labels + stream(seed, "wrong").integers(1, LABELS, size=K)) % LABELS
        actions = np.where(correct, labels, wrong)
        return Dataset(
            self.spec, self._contexts(rows)[:, None], actions[:, None], 1.0 * correct[:, None]
        )

    def test_states(self, seed: int) -> Floats:
        return self._contexts(np.arange(self.max_episodes, self.size))

    def suboptimality(self, policy: Policy, seed: int) -> float:
        labels = self.read()[1][self.max_episodes :]
        return float(np.mean(policy.act(self.test_states(seed), 0) != labels))

    def _contexts(self, rows: Ints) -> Floats:
        mean, std = _pixel_moments(self)
        return unit_length((self.read()[0][rows] - mean) / std)


@cache
def _pixel_moments(task: ImageBandit) -> tuple[Floats, Floats]:
    """Each pixel's mean and standard deviation, without the test images."""
    pool = task.read()[0][: task.max_episodes]
    mean = pool.mean(0)
    std = np.sqrt(np.square(pool, dtype=np.uint16).mean(0) - mean**2)
    return mean.astype(np.float32), np.where(std > 0, std, 1).astype(np.float32)


class Mnist(ImageBandit):
    def read(self) -> tuple[Ints, Ints]:
        return mnist_files.load("MNIST", data_folder())


class FashionMnist(ImageBandit):
    def read(self) -> tuple[Ints, Ints]:
        return mnist_files.load("FashionMNIST", data_folder())


class Mnist5k(ImageBandit):
    size = 5000

    def read(self) -> tuple[Ints, Ints]:
        return mnist_files.load_5k()
