from pathlib import Path

import pandas as pd
import pytest

PLUGIN = """
import os, time
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from viper_bench.algorithms.base import Algorithm

@dataclass(frozen=True)
class Fixed(Algorithm):
    action: int = 0

    def fit(self, data, seed):
        with open("fits.log", "a") as log:
            print(seed, file=log)
        if Path(f"fail-{seed}").exists():
            raise RuntimeError("out of luck")
        if Path(f"die-{seed}").exists():
            os._exit(1)
        while Path(f"wait-{seed}").exists():
            time.sleep(0.05)
        return self

    def act(self, states, step=0):
        return np.full(len(states), self.action)
"""


@pytest.fixture
def plugin(tmp_path):
    """A user's algorithm that logs its fits, and fails, dies or waits as files tell it to."""
    (tmp_path / "mine.py").write_text(PLUGIN)
    return f"{tmp_path}/mine.py:Fixed"


@pytest.fixture
def fits():
    """The seeds that the plug-in has fitted since the last call."""

    def take():
        Path("fits.log").touch()
        seeds = sorted(map(int, Path("fits.log").read_text().split()))
        Path("fits.log").unlink()
        return seeds

    return take


@pytest.fixture
def table():
    return lambda name="sweep", out="results/local": pd.read_parquet(f"{out}/{name}.parquet")
