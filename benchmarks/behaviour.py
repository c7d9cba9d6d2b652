"""Train the behaviour policies of the recipe/ tasks, and choose the snapshots to ship."""

import functools
import itertools
import json
import shutil
from pathlib import Path

import numpy as np
from tqdm import tqdm

from ..algorithms.actor_policy import ActorPolicy
from ..envs.d4rl_facts import ROBOTS
from ..envs.simulator import Simulator
from .online_sac import snapshots

EVERY = 5000  # updates between snapshots
REPLAY_SNAPSHOTS = 6


def train(robot: str, updates: int, out: Path) -> None:
    """Writes every snapshot below `out`/snapshots, and the chosen ones to `out`/`robot`."""
    folder, judge = out / "snapshots" / robot, Simulator(ROBOTS[robot].env)
    folder.mkdir(parents=True, exist_ok=True)
    returns: dict[str, float] = {}
    stream = itertools.islice(snapshots(Simulator(judge.env), EVERY, seed=0), updates // EVERY)
    for count, policy in enumerate(tqdm(stream, robot, updates // EVERY), 1):
        name = f"{count * EVERY}.npz"
        policy.save(folder / name)
        returns[name] = sampled_return(judge, policy, range(4))
        (folder / "returns.json").write_text(json.dumps(returns, indent=0))
    choose(robot, out)


def choose(robot: str, out: Path) -> None:
    """Medium is nearest D4RL's medium return on the first climb past it; expert is the best.

    Four episodes rank the snapshots, and 24 more settle it among the leading four.
    """
    folder, chosen, facts = out / "snapshots" / robot, out / robot, ROBOTS[robot]
    rough: dict[str, float] = json.loads((folder / "returns.json").read_text())
    judge, names, target = Simulator(facts.env), list(rough), facts.medium_return

    @functools.cache
    def careful(name: str) -> float:
        return sampled_return(judge, ActorPolicy.load(folder / name), range(4, 28))

    above = [i for i, name in enumerate(names) if rough[name] >= target]
    climb = names[: above[3] + 1] if len(above) > 3 else names
    nearest = sorted(climb, key=lambda name: abs(rough[name] - target))[:4]
    medium = min(nearest, key=lambda name: abs(careful(name) - target))
    expert = max(sorted(names, key=rough.__getitem__)[-4:], key=careful)
    earlier = np.linspace(0, names.index(medium), REPLAY_SNAPSHOTS + 1)[:-1].round().astype(int)
    roles = {"medium": medium, "expert": expert}
    roles |= {f"replay-{i}": names[index] for i, index in enumerate(earlier)}
    chosen.mkdir(exist_ok=True)
    for role, name in roles.items():
        shutil.copyfile(folder / name, chosen / f"{role}.npz")
    updates = {role: int(name.removesuffix(".npz")) for role, name in roles.items()}
    record = {"trained": len(names) * EVERY, **updates}
    (chosen / "updates.json").write_text(json.dumps(record, indent=2) + "\n")


def sampled_return(simulator: Simulator, policy: ActorPolicy, seeds: range) -> float:
    """With sampled actions, as the data is logged."""
    rng = np.random.default_rng(seeds.start)
    return simulator.mean_return(lambda states: policy.sample(states, rng), seeds)
