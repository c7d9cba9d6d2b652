"""`viper-bench check`: what the runner expects of an algorithm or a task."""

import traceback
from collections.abc import Callable, Iterator
from functools import cached_property
from typing import Any

import numpy as np

from ..algorithms.base import ControlAlgorithm
from ..algorithms.lin_greedy import LinGreedy
from ..envs.data import Floats
from ..envs.errors import InputError
from ..envs.synthetic import SyntheticBandit
from ..envs.task import Task
from ..envs.transitions import Episode, Transitions
from . import registry
from .choice import Choice, defaults
from .fitting import WatchedPolicy, seed_globals

CONTROL_BUDGET = {"steps": 1000, "m": 64}  # in place of a million updates


def check(source: str, settings: dict[str, Any]) -> Iterator[tuple[str, str | None]]:
    """Each check's name, and what is wrong, if anything."""
    kind = registry.kind_of(source)
    if issubclass(registry.load(kind, source), ControlAlgorithm):
        usual = defaults(kind, source)
        settings = {k: min(v, usual[k]) for k, v in CONTROL_BUDGET.items() if k in usual} | settings
    built = Choice.resolve(kind, source, settings).build()
    if kind == "task" and not isinstance(built, Task):
        raise InputError(f"check {source} with `viper-bench data check`")
    if isinstance(built, Task):
        suite = _Task(built)
    else:
        suite = _Control(built) if isinstance(built, ControlAlgorithm) else _Bandit(built)
    for name in (name for name in vars(type(suite)) if name.startswith("it_")):
        yield name.replace("_", " "), _problem(getattr(suite, name))


def _problem(test: Callable[[], None]) -> str | None:
    try:
        test()
    except InputError as error:
        return f"        {error}"
    except Exception:
        return traceback.format_exc(-3)
    return None


def _require(holds: object, otherwise: str) -> None:
    if not holds:
        raise InputError(otherwise)


class _Easy(SyntheticBandit):
    reward_range = (0.0, 1.0)

    @staticmethod
    def link(overlap: Floats) -> Floats:
        return (1 + overlap) / 2


class _Bandit:
    def __init__(self, algorithm: Any) -> None:
        self.algorithm, self.task = algorithm, _Easy(dim=4, actions=3)
        self.states = self.task.test_states(0)

    def fit(self) -> WatchedPolicy:
        seed_globals(0)
        return WatchedPolicy(self.algorithm.fit(self.task.log(1000, 0), 0), self.task.spec)

    @cached_property
    def policy(self) -> WatchedPolicy:
        return self.fit()

    def it_gives_one_action_for_each_state(self) -> None:
        for count in (1, 4, 1000):
            self.policy.act(self.states[:count])

    def it_repeats_with_the_same_seed(self) -> None:
        first, second = (self.fit().act(self.states) for _ in range(2))
        _require(np.array_equal(first, second), "two fits acted differently: draw from `seed`")

    def it_learns_an_easy_bandit(self) -> None:
        means = self.task.mean_rewards(self.states, 0)
        blind = means.max(1).mean() - means.mean(0).max()
        gap = self.task.suboptimality(self.policy, 0)
        wanted = f"under half of the best fixed action's {blind:.3f}"
        _require(gap < blind / 2, f"its sub-optimality is {gap:.3f}, and should be {wanted}")


class _Control:
    """One step, whose best action is half of the state. The log is that action, with noise."""

    def __init__(self, algorithm: ControlAlgorithm) -> None:
        rng, self.algorithm = np.random.default_rng(0), algorithm
        states = rng.uniform(-1, 1, (2000, 2, 3))
        noise = rng.normal(0, 0.15, (2000, 1, 2))
        steps = zip(states, states[:, :1, :2] / 2 + noise, 20 - 20 * abs(noise).sum(2), strict=True)
        self.data = Transitions.of([Episode(s, a.clip(-1, 1), r, True) for s, a, r in steps])

    def train(self, resume: Any = None) -> list[Any]:
        seed_globals(0)
        return list(self.algorithm.train(self.data, 0, 2, resume))

    @cached_property
    def reports(self) -> list[Any]:
        return self.train()

    def actions(self, reports: list[Any], count: int = 200) -> Floats:
        return np.asarray(reports[-1].policy.act(self.data.states[:count].copy()))

    def it_gives_one_action_for_each_state(self) -> None:
        for count in (1, 3, 200):
            actions = self.actions(self.reports, count)
            _require(actions.shape == (count, 2), f"act gave shape {actions.shape}, not {count, 2}")
            _require((abs(actions) <= 1).all(), "actions must lie between -1 and 1")

    def it_repeats_with_the_same_seed(self) -> None:
        same = np.array_equal(self.actions(self.train()), self.actions(self.reports))
        _require(same, "two fits acted differently: draw from `seed`")

    def it_resumes_to_the_same_result(self) -> None:
        if len(self.reports) > 1:
            resumed = self.actions(self.train(self.reports[0].checkpoint))
            _require(np.array_equal(resumed, self.actions(self.reports)), "its state is incomplete")

    def it_learns_an_easy_task(self) -> None:
        best = self.data.states[:200, :2] / 2
        error, idle = abs(self.actions(self.reports) - best).mean(), abs(best).mean()
        wanted = f"under half of the {idle:.3f} of always taking 0"
        _require(error < idle / 2, f"its mean error is {error:.3f}, and should be {wanted}")


class _Task:
    def __init__(self, task: Task) -> None:
        self.task, self.K = task, min(200, task.max_episodes or 200)

    def it_logs_what_its_spec_says(self) -> None:
        log, states = self.task.log(self.K, 0), self.task.test_states(0)
        _require(len(log) == self.K, f"asked for {self.K} episodes, it logged {len(log)}")
        _require(log.spec.actions == self.task.spec.actions, "the log's spec is not the task's")
        _require(states.shape[1:] == log.states.shape[2:], "test and logged states differ in size")

    def it_repeats_with_the_same_seed(self) -> None:
        _require(self._begins_alike(self.K, 0), "two logs differ: draw from `seed`")
        first, second = (self.task.test_states(0) for _ in range(2))
        _require(np.array_equal(first, second), "two sets of test states differ")
        _require(not self._begins_alike(self.K, 1), "seeds 0 and 1 give the same log")

    def it_only_appends_as_K_grows(self) -> None:
        _require(self._begins_alike(self.K // 2, 0), "give each array a `stream` of its own")

    def it_scores_a_policy(self) -> None:
        policy = LinGreedy().fit(self.task.log(self.K, 0), 0)
        first, second = (self.task.suboptimality(policy, 0) for _ in range(2))
        _require(-1e-9 <= first == second < np.inf, f"one policy got {first} and then {second}")

    def _begins_alike(self, K: int, seed: int) -> bool:
        logs = self.task.log(self.K, 0).first(K), self.task.log(K, seed)
        fields = ("states", "actions", "rewards")
        return all(np.array_equal(*(getattr(log, name) for log in logs)) for name in fields)
