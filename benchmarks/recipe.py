"""The recipe/ tasks: data made locally, as D4RL's was, by behaviour policies that we ship."""

import hashlib
import inspect
import itertools
from importlib import resources
from pathlib import Path
from typing import Annotated, NamedTuple

from pydantic import Field
from pydantic.dataclasses import dataclass
from tqdm import tqdm

from ..algorithms import policy_file
from ..algorithms.actor_policy import ActorPolicy
from ..envs import minari_store
from ..envs.control_task import ControlTask
from ..envs.d4rl import nominal_header
from ..envs.d4rl_facts import ROBOTS, transitions
from ..envs.data import Floats
from ..envs.minari_store import Header
from ..envs.simulator import Simulator
from ..envs.task import stream
from ..envs.transitions import Episode
from .fingerprint import fingerprint
from .workers import cores, workers

SNAPSHOTS = Path(str(resources.files("viper_bench.benchmarks") / "snapshots"))
SHARD = 100_000  # transitions; each shard has its own seed, so the number of cores plays no part


class Shard(NamedTuple):
    robot: str
    role: str  # a snapshot's name, or "random"
    number: int
    transitions: int

    @property
    def snapshot(self) -> Path:
        return SNAPSHOTS / self.robot / f"{self.role}.npz"

    def play(self) -> list[Episode]:
        """Whole episodes with sampled actions, until they hold enough transitions."""
        simulator, rng = Simulator(ROBOTS[self.robot].env), stream(self.number, self.role)
        policy = None if self.role == "random" else policy_file.load(self.snapshot)

        def act(states: Floats) -> Floats:
            shape = len(states), simulator.action_size
            return policy.sample(states, rng) if policy else rng.uniform(-1, 1, shape)

        episodes, missing = list[Episode](), self.transitions
        while missing > 0:
            count = min(20, -(-missing // 1000))  # few enough that none is played in vain
            played = simulator.play(act, rng.integers(2**31, size=count).tolist())
            episodes += played
            missing -= sum(len(episode.rewards) for episode in played)
        return episodes


@dataclass(frozen=True, kw_only=True)
class RecipeTask(ControlTask):
    fraction: Annotated[float, Field(gt=0, le=10)] = 1.0  # of D4RL's number of transitions

    @property
    def shards(self) -> list[Shard]:
        robot, level = self.dataset.split("-", 1)
        replay = sorted(path.stem for path in (SNAPSHOTS / robot).glob("replay-*.npz"))
        roles = {"medium-replay": replay, "medium-expert": ["medium", "expert"]}.get(level, [level])
        each = max(1, round(transitions(robot, level) * self.fraction / len(roles)))
        return [
            Shard(robot, role, number, min(SHARD, each - start))
            for role in roles
            for number, start in enumerate(range(0, each, SHARD))
        ]

    @property
    def minari_id(self) -> str:
        """It names all that the data follows from, so that a change makes the data anew."""
        code, libraries = fingerprint(ActorPolicy.__module__, Simulator.__module__)
        origin = [self.shards, inspect.getsource(Shard.play), code, libraries["mujoco"]]
        digest = hashlib.sha256(repr(origin).encode())
        for path in sorted({shard.snapshot for shard in self.shards if shard.role != "random"}):
            digest.update(path.read_bytes())
        return f"viper-bench/recipe/{self.dataset}-{digest.hexdigest()[:8]}-v0"

    def expected(self) -> Header:
        return nominal_header(self.shards[0].robot, sum(s.transitions for s in self.shards))

    def create(self) -> None:
        shards, robot = self.shards, ROBOTS[self.shards[0].robot]
        with workers(min(cores(), len(shards))) as pool:
            played = tqdm(
                pool.map(Shard.play, shards),
                f"Making recipe/{self.dataset}",
                len(shards),
                unit="shard",
            )
            episodes = list(itertools.chain.from_iterable(played))
        about = "Made by viper-bench in the manner of D4RL. It is not D4RL's data."
        minari_store.write(self.minari_id, episodes, robot.env, robot.reference, about)
