"""Train the behaviour policies of the recipe/ tasks, and choose the snapshots to ship."""

import itertools
import json
import shutil
from pathlib import Path

import numpy as np
from tqdm import tqdm

from ..algorithms import policy_file
from ..algorithms.actor_policy import ActorPolicy
from ..envs.d4rl_facts import ROBOTS
from ..envs.data import Floats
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
        policy_file.save(policy, folder / name)
        returns[name] = float(sampled_returns(judge, policy, range(4)).mean())
        (folder / "returns.json").write_text(json.dumps(returns, indent=0))
    choose(robot, out)


def choose(robot: str, out: Path) -> None:
    """Medium is the snapshot whose episodes come nearest D4RL's medium return; expert is the best.

    Four episodes rank the snapshots, and 24 more settle it among the leading four. The distance
    is taken episode by episode: a policy that mostly falls early and at times excels is not medium.
    """
    folder, chosen, facts = out / "snapshots" / robot, out / robot, ROBOTS[robot]
    rough: dict[str, float] = json.loads((folder / "returns.json").read_text())
    judge, names, target = Simulator(facts.env), list(rough), facts.medium_return

    def careful(name: str) -> Floats:
        return sampled_returns(judge, policy_file.load(folder / name), range(4, 28))

    partly_trained = names[: -(-len(names) // 2)]
    nearest = sorted(partly_trained, key=lambda name: abs(rough[name] - target))[:4]
    medium = min(nearest, key=lambda name: abs(careful(name) - target).mean())
    expert = max(sorted(names, key=rough.__getitem__)[-4:], key=lambda name: careful(name).mean())
    weaker = [name for name in names[: names.index(medium) + 1] if rough[name] <= rough[medium]]
    earlier = np.linspace(0, len(weaker) - 1, REPLAY_SNAPSHOTS + 1)[:-1].round().astype(int)
    roles = {"medium": medium, "expert": expert}
    roles |= {f"replay-{i}": weaker[index] for i, index in enumerate(earlier)}
    chosen.mkdir(exist_ok=True)
    for role, name in roles.items():
        shutil.copyfile(folder / name, chosen / f"{role}.npz")
    updates = {role: int(name.removesuffix(".npz")) for role, name in roles.items()}
    record = {"trained": len(names) * EVERY, **updates}
    (chosen / "updates.json").write_text(json.dumps(record, indent=2) + "\n")


def sampled_returns(simulator: Simulator, policy: ActorPolicy, seeds: range) -> Floats:
    """With sampled actions, as the data is logged."""
    rng = np.random.default_rng(seeds.start)
    episodes = simulator.play(lambda states: policy.sample(states, rng), seeds)
    return np.array([episode.rewards.sum() for episode in episodes])
