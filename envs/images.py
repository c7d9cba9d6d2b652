"""MNIST and its kin as bandits."""

import hashlib
from functools import cache
from pathlib import Path
from typing import ClassVar

import numpy as np

from . import mnist_files
from .classification import Classification
from .data import Floats, Ints, Spec
from .folders import data_folder
from .task import unit_length


class ImageBandit(Classification):
    name: ClassVar[str]  # in torchvision

    @property
    def size(self) -> int:
        return 60_000

    @property
    def spec(self) -> Spec:
        return Spec(10, 28 * 28)

    def read(self) -> tuple[Ints, Ints]:
        """Pixels [size, 784] and labels [size]."""
        return mnist_files.load(self.name, data_folder())

    def files(self) -> list[Path]:
        return mnist_files.paths(self.name, data_folder())

    def source_hash(self) -> str:
        pixels, labels = self.read()
        return hashlib.sha256(pixels.tobytes() + labels.tobytes()).hexdigest()

    def labels(self) -> Ints:
        return self.read()[1]

    def contexts(self, rows: Ints) -> Floats:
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
    name = "MNIST"


class FashionMnist(ImageBandit):
    name = "FashionMNIST"


class Mnist5k(ImageBandit):
    @property
    def size(self) -> int:
        return 5000

    def read(self) -> tuple[Ints, Ints]:
        return mnist_files.load_5k()

    def files(self) -> list[Path]:
        return []
