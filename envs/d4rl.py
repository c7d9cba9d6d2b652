"""The paper's data: D4RL's original files. Minari's own Hopper and the like are other data."""

import csv
import hashlib
import os
from importlib import resources
from pathlib import Path

import gymnasium as gym
import pooch

from . import minari_store
from .control_task import ControlTask
from .d4rl_facts import ROBOTS, transitions
from .d4rl_file import read_episodes
from .errors import DataUnavailableError, InputError
from .folders import data_folder
from .minari_store import Header

URL = "http://rail.eecs.berkeley.edu/datasets/offline_rl/gym_mujoco_v2"


class D4RL(ControlTask):
    @property
    def minari_id(self) -> str:
        return f"viper-bench/d4rl/{self.dataset}"

    def expected(self) -> Header:
        robot, level = self.dataset.removesuffix("-v2").split("-", 1)
        return nominal_header(robot, transitions(robot, level))

    def create(self) -> None:
        name = self.dataset.removesuffix("-v2").replace("-", "_") + "-v2.hdf5"
        episodes = read_episodes(obtain(name, checksums()[name]))
        robot = ROBOTS[self.dataset.partition("-")[0]]
        minari_store.write(self.minari_id, episodes, robot.env, robot.reference, f"D4RL's {name}")


def nominal_header(robot: str, size: int) -> Header:
    """Episodes are counted as if each lasted its full 1,000 steps."""
    return Header(gym.spec(ROBOTS[robot].env), ROBOTS[robot].reference, -(-size // 1000), size)


def checksums() -> dict[str, str]:
    """As TensorFlow Datasets lists them."""
    with (resources.files("viper_bench.envs") / "d4rl_checksums.csv").open() as file:
        return {row["file"]: row["sha256"] for row in csv.DictReader(file)}


def obtain(name: str, sha256: str) -> Path:
    """From our folder or the d4rl package's, or else by download."""
    own = data_folder() / "d4rl"
    theirs = [os.environ.get("D4RL_DATASET_DIR"), "~/.d4rl/datasets"]
    for folder in [own, *(Path(place).expanduser() for place in theirs if place)]:
        if (path := folder / name).is_file():
            with path.open("rb") as file:
                if hashlib.file_digest(file, "sha256").hexdigest() == sha256:
                    return path
            raise InputError(
                f"{path} is damaged, or is not D4RL's file: delete or replace it. "
                "To use it as it is, run `viper-bench data import`"
            )
    url = f"{os.environ.get('VIPER_BENCH_D4RL_URL', URL).rstrip('/')}/{name}"
    pooch.get_logger().setLevel("WARNING")
    downloader = pooch.HTTPDownloader(progressbar=True, chunk_size=2**20, timeout=15)
    try:
        return Path(pooch.retrieve(url, f"sha256:{sha256}", name, own, downloader=downloader))  # pyright: ignore[reportArgumentType]
    except (OSError, ValueError) as error:
        cause = "wrong checksum" if isinstance(error, ValueError) else type(error).__name__
        raise DataUnavailableError(
            f"{name} was not found and could not be downloaded ({cause}): put it in {own}"
        ) from error
