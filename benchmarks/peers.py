"""`viper-bench peers`: time per update and final scores, beside d3rlpy in the same run."""

import dataclasses
import itertools
import json
import subprocess
import sys
import tempfile
import time
from collections.abc import Generator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from statistics import median
from typing import Any

import numpy as np
import torch
from tqdm import tqdm

from ..algorithms import denormals
from ..algorithms.actor_critic import ActorCritic
from ..algorithms.actor_policy import ActorPolicy
from ..algorithms.iql import reward_scale
from ..algorithms.replay import Log
from ..envs.errors import InputError
from . import devices, store
from .choice import Choice
from .run import Row
from .workers import cores, workers

# At each paper's own sizes, past any warm-up. Each has the updates of one timed round.
TIMED: dict[str, tuple[int, dict[str, Any]]] = {
    "td3-bc": (30, {}),
    "iql": (20, {}),
    "bear": (4, {"warm_up": 0}),
    "sac-n": (4, {}),
    "cql": (2, {"warm_up": 0}),
}
ROUNDS = 7
SCORED, SCORED_SETTINGS = ["td3-bc", "iql"], {"m": 64, "steps": 25_000}  # Table 2's measured budget


class Peer:
    """d3rlpy in a process of its own, with this process's threads and the same data."""

    def __init__(self, process: subprocess.Popen[str], log: Log) -> None:
        self.process, self.log = process, log

    def ask(self, *request: object) -> Any:
        assert self.process.stdout is not None
        print(json.dumps(request), file=self.process.stdin, flush=True)
        if not (reply := self.process.stdout.readline()):
            raise BrokenPipeError
        return json.loads(reply)

    def start(self, name: str, method: ActorCritic, seed: int) -> None:
        self.ask("start", name, dataclasses.asdict(method), reward_scale(self.log.data), seed)

    def policy(self) -> ActorPolicy:
        layers, log = self.ask("actor"), self.log
        weights, biases = (list(map(np.array, layers[key])) for key in ("weights", "biases"))
        return ActorPolicy(weights, biases, log.shift, log.scale, log.spec.action_size)


def run(python: Path, task_name: str, seeds: int, out: Path) -> Path:
    task = Choice.control_task(task_name)
    task.build().fetch()
    out.mkdir(parents=True, exist_ok=True)
    with workers(1) as alone:
        rows = alone.submit(times, python, task).result()
    fits = list(itertools.product(SCORED, range(seeds)))
    with workers(cores()) as pool:
        for some in tqdm(pool.map(partial(scores, python, task), fits), "Scores", len(fits)):
            rows += some
    common = {"task": task_name, "status": "ok", "plot": "peers", "device": devices.model("cpu")}
    store.write(out / "peers.parquet", [row | common for row in rows])
    return out / "peers.parquet"


def times(python: Path, task: Choice) -> list[Row]:
    """The two sides take turns, so that a change in the machine's speed falls on both."""
    rows = list[Row]()
    with _peer(python, task) as peer:
        for name, (updates, settings) in TIMED.items():
            print(f"Timing {name}", file=sys.stderr, flush=True)
            methods = _in_each_precision(name, settings)
            learners = [method.learner(peer.log) for method in methods]
            peer.start(name, methods[0], 0)
            theirs, ours = list[dict[str, float]](), [list[float]() for _ in methods]
            for _ in range(1 + ROUNDS):  # the first warms up
                theirs.append(peer.ask("train", updates))
                for learner, seconds in zip(learners, ours, strict=True):
                    began = time.perf_counter()
                    with denormals.flushed():
                        for step in range(updates):
                            learner.update(learner.batch(), learner.phase(step))
                    seconds.append((time.perf_counter() - began) / updates)
            common = {f"peer_{key}": median(r[key] for r in theirs[1:]) for key in theirs[0]}
            rows += [
                _row(name, method, seconds=median(seconds[1:]), **common)
                for method, seconds in zip(methods, ours, strict=True)
            ]
    return rows


def scores(python: Path, task: Choice, fit: tuple[str, int]) -> list[Row]:
    """Both sides' policies meet the same episodes in our simulator."""
    name, seed = fit
    methods, built = _in_each_precision(name, SCORED_SETTINGS), task.build()
    with _peer(python, task) as peer:
        peer.start(name, methods[0], seed)
        peer.ask("train", methods[0].steps)
        policies = [("d3rlpy", methods[0], peer.policy())]
    policies += [("ours", method, method.fit(peer.log.data, seed)) for method in methods]
    rows = list[Row]()
    for library, method, policy in policies:
        achieved = built.mean_return(policy, seed)
        measured = {"step": method.steps, "return": achieved, "score": built.score(achieved)}
        rows.append(_row(name, method, library=library, seed=seed, **measured))
    return rows


def _in_each_precision(name: str, settings: dict[str, Any]) -> list[ActorCritic]:
    """float32, and then bfloat16 where it is native."""
    given = (settings | {"precision": precision} for precision in ("float32", "auto"))
    return list(dict.fromkeys(Choice.resolve("algorithm", name, each).build() for each in given))


def _row(name: str, method: ActorCritic, **measured: Any) -> Row:
    return {"algorithm": name, "m": method.m, "precision": method.precision, **measured}


@contextmanager
def _peer(python: Path, task: Choice) -> Generator[Peer]:
    data = task.build().log()
    log, ends = Log(data, ActorCritic.discount, torch.Generator()), np.zeros(len(data), bool)
    ends[data.lengths.cumsum() - 1] = True
    arrays = {
        "observations": (data.states - log.shift) / log.scale,
        "actions": data.actions,
        "rewards": data.rewards,
        "terminals": data.terminals,
        "timeouts": ends & ~data.terminals,
    }
    with tempfile.TemporaryDirectory() as folder, tempfile.TemporaryFile("w+") as messages:
        np.savez(Path(folder, "data.npz"), allow_pickle=False, **arrays)
        script = Path(__file__).with_name("d3rlpy_side.py")
        command, pipe = [python, "-P", script, Path(folder, "data.npz")], subprocess.PIPE
        try:
            with subprocess.Popen(
                command, stdin=pipe, stdout=pipe, stderr=messages, text=True
            ) as process:
                yield Peer(process, log)
        except BrokenPipeError:
            messages.seek(0)
            raise InputError(f"d3rlpy's side stopped:\n{messages.read()[-2000:]}") from None
