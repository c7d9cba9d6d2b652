"""viper-bench from Python: fit on your arrays, save policies, run sweeps, and get figures."""

import functools
import operator
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from numpy.typing import ArrayLike

from ..algorithms.base import Algorithm, ControlAlgorithm
from ..algorithms.policy_file import load as load_policy
from ..algorithms.policy_file import save as save_policy
from ..envs.data import Dataset, Spec
from ..envs.episodes import split
from ..envs.errors import InputError
from ..envs.transitions import Transitions
from . import choice, fingerprint, plan, plugins, registry
from .experiment import Declaration, Settings
from .fitting import seed_globals
from .overrides import Overrides, apply, values
from .runner import Place, Runner
from .store import frame as read

__all__ = ["control_log", "figure", "fit", "load_policy", "log", "read", "run", "save_policy"]

Names = str | Sequence[str]
Sizes = int | Sequence[int]


def log(
    states: ArrayLike, actions: ArrayLike, rewards: ArrayLike, action_count: int | None = None
) -> Dataset:
    """A bandit's [K, size], [K] and [K], or episodes' [K, H, size], [K, H] and [K, H].

    Actions are integers from 0. Give `action_count` if the last were never taken.
    """
    s, a, r = np.asarray(states, float), np.asarray(actions), np.asarray(rewards, float)
    if s.ndim not in (2, 3) or not (s.size and s.shape[:-1] == a.shape == r.shape):
        raise InputError(
            "states must be [K, size] or [K, H, size], and actions and rewards [K] or [K, H]; got "
            f"{s.shape}, {a.shape} and {r.shape}"
        )
    if a.dtype.kind not in "biu":
        raise InputError(f"actions must be integers, not {a.dtype}; or see `control_log`")
    if s.ndim == 2:
        s, a, r = s[:, None], a[:, None], r[:, None]
    count, bounds = action_count or int(a.max()) + 1, (float(r.min()), float(r.max()))
    return Dataset(Spec(count, s.shape[2], s.shape[1], bounds), s, a.astype(np.int64), r)


def control_log(
    observations: ArrayLike,
    actions: ArrayLike,
    rewards: ArrayLike,
    terminals: ArrayLike,
    next_observations: ArrayLike | None = None,
    timeouts: ArrayLike | None = None,
) -> Transitions:
    """D4RL's arrays, with one row for each step and actions in [-1, 1]."""
    given = {name: np.asarray(array) for name, array in locals().items() if array is not None}
    data = Transitions.of(split(given))
    if (largest := abs(data.actions).max()) > 1.001:
        raise InputError(f"actions reach {largest:g}: scale them to [-1, 1]")
    return data


def fit(algorithm: Any, data: Dataset | Transitions, seed: int = 0, **settings: Any) -> Any:
    """A policy, with `act(states)`. `algorithm` is a name, "FILE.py:Class", or an instance."""
    if isinstance(algorithm, str):
        _forget()
        algorithm = choice.Choice.resolve("algorithm", algorithm, settings).build()
    elif settings or not isinstance(algorithm, Algorithm | ControlAlgorithm):
        raise InputError("give an algorithm's name with its settings, or an instance without")
    method: Any = algorithm
    finite = isinstance(algorithm, Algorithm)
    if type(data) is not (Dataset if finite else Transitions):
        wanted = "log" if finite else "control_log"
        raise InputError(f"{type(algorithm).__name__} needs data from `{wanted}`")
    seed_globals(seed)
    return method.fit(data, seed)


def run(
    experiment: str | Path | None = None,
    *,
    preset: str = "default",
    task: Names = (),
    algorithm: Names = (),
    K: Sizes = (),
    m: Sizes = (),
    M: Sizes = (),
    settings: Settings | None = None,
    task_settings: Settings | None = None,
    seeds: int | None = None,
    first_seed: int | None = None,
    out: str | Path = Place.out,
    jobs: int | None = None,
    device: str = "cpu",
    scheduler: str | None = None,
) -> pd.DataFrame:
    """As `viper-bench run`: a figure's name or a TOML file, or else `task` and `algorithm`."""
    tasks, algorithms, sizes = values(task), values(algorithm), values(K)
    if bool(experiment) == bool(tasks) or not (experiment or algorithms):
        raise InputError("give an experiment, or else task and algorithm")
    if not all(isinstance(name, str) for name in tasks + algorithms):
        raise InputError('workers load classes from files: name yours as "FILE.py:Class"')
    _forget()
    declared = (
        Declaration.read(experiment) if experiment else Declaration.of(tasks, algorithms, sizes)
    )
    seeds = None if seeds is None else operator.index(seeds)
    given = {"algorithms": algorithms, "K": sizes if experiment else []}
    given |= {"task_settings": task_settings or {}, "seeds": seeds, "first_seed": first_seed}
    changed = apply(declared.resolve(preset), Overrides.of(settings or {}, m, M, **given))
    place = Place(out=Path(out), jobs=jobs, device=device, scheduler=scheduler)
    say = functools.partial(print, file=sys.stderr)
    runner = Runner(changed, place, say)
    say(runner.status())
    outcome = runner.run()
    if outcome.failures:
        raise RuntimeError(f"{outcome.report()}\nThe other runs are in {outcome.table}")
    assert outcome.table is not None
    return read(outcome.table)


def figure(
    frame: pd.DataFrame, name: str = "", *, venue: str | None = None, panel: int | None = None
) -> Figure:
    """The table's first figure, or the one whose file name ends in `name`, such as "curves"."""
    from ..plots.render import arranged, draw

    figures = {suffix.removeprefix("-"): drawn for suffix, drawn in draw(frame).figures.items()}
    name = name or next(iter(figures), "")
    if name not in figures:
        raise registry.unknown("figure", name, filter(None, figures))
    try:
        return arranged(figures[name], venue, panel)
    except ValueError as error:
        raise InputError(str(error)) from error


def _forget() -> None:
    """In a notebook, a user's file may have changed since the last call."""
    plugins.forget()
    for module in (registry, choice, fingerprint, plan):
        for function in vars(module).values():
            getattr(function, "cache_clear", lambda: None)()
