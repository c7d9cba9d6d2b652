"""Turn an experiment into runs, refusing bad input before any work starts."""

import itertools
import math
from collections.abc import Callable, Iterator
from functools import cache
from typing import NamedTuple

from ..algorithms.base import Cost
from ..envs.errors import DataUnavailableError, InputError
from . import devices, registry
from .choice import Choice, setting_names
from .experiment import Experiment, Settings, Sweep
from .overrides import values
from .run import Run, code_of

MAX_RUNS = 1_000_000
PROCESS_BYTES = 2**29  # Python with torch loaded


class Plan(NamedTuple):
    panels: dict[str, list[Run]]  # by sweep
    notes: list[str]

    @property
    def runs(self) -> list[Run]:
        """Each once, though two sweeps may hold it."""
        return list({run.key: run for runs in self.panels.values() for run in runs}.values())


def make_plan(experiment: Experiment, device: str, say: Callable[[str], None]) -> Plan:
    devices.check(device)
    _check_size(experiment)
    _check_names(experiment)
    label = devices.model(device) if experiment.measure == "timing" else device.partition(":")[0]
    plan, memory = Plan({}, []), devices.memory(device)
    # Settings first, so that a slip is reported before any download.
    chosen = {name: _algorithms(sweep, device) for name, sweep in experiment.sweeps.items()}
    for name, declared in experiment.sweeps.items():
        sweep = _with_data(declared, say, plan.notes)
        plan.panels[name] = []
        for task, algorithm in itertools.product(_tasks(sweep), chosen[name]):
            on_device = "device" in setting_names("algorithm", algorithm.source)
            where = label if on_device or device == "cpu" else "cpu"
            code = code_of(task, algorithm, experiment.measure)
            for K in sorted(set(sweep.K)):
                _check_fits(task, algorithm, K, memory)
                plan.panels[name] += [
                    Run(task, algorithm, K, seed, experiment.measure, where, _data_hash(task), code)
                    for seed in range(sweep.first_seed, sweep.first_seed + sweep.seeds)
                ]
    return plan


@cache
def cost(task: Choice, algorithm: Choice, K: int) -> Cost:
    own: Cost = algorithm.build().cost(task.build().spec, K)
    return own._replace(bytes=own.bytes + PROCESS_BYTES + task.build().log_bytes(K))


def _check_fits(task: Choice, algorithm: Choice, K: int, memory: int) -> None:
    most = task.build().max_episodes
    if most is not None and most < K:
        raise InputError(f"{task.name} holds {most:,} episodes: K must be 1 to {most}, not {K}")
    needed = task.build().log_bytes(K)
    if needed > memory or (needed := cost(task, algorithm, K).bytes) > memory:
        raise InputError(
            f"{algorithm.name} on {task.name} at K = {K:,} needs about {needed / 2**30:,.0f} GiB "
            f"of memory, and there are {memory / 2**30:,.0f}: lower K, m or M"
        )


def _with_data(sweep: Sweep, say: Callable[[str], None], notes: list[str]) -> Sweep:
    """The sweep itself, or its stand-in where the data cannot be had."""
    try:
        _data_hash(_tasks(sweep)[0])
    except DataUnavailableError as error:
        if sweep.stand_in is None:
            raise
        say(f"{error}. Using {sweep.stand_in} instead.")
        notes.append(f"{sweep.stand_in} stands in for {sweep.task}.")
        most = Choice.resolve("task", sweep.stand_in, {}).build().max_episodes or math.inf
        sizes = [min(K, most) for K in sweep.K]
        return sweep.model_copy(update={"task": sweep.stand_in, "K": sizes})
    return sweep


@cache
def _data_hash(task: Choice) -> str:
    return task.build().source_hash()


def _tasks(sweep: Sweep) -> list[Choice]:
    tasks = (Choice.resolve("task", sweep.task, given) for given in _grid(sweep.task_settings))
    return list(dict.fromkeys(tasks))


def _algorithms(sweep: Sweep, device: str) -> list[Choice]:
    choices: list[Choice] = []
    for source, settings in sweep.algorithms.items():
        if "device" in settings:
            raise InputError("choose the device with --device, not as a setting")
        placed = {"device": device} if "device" in setting_names("algorithm", source) else {}
        choices += [
            Choice.resolve("algorithm", source, given | placed) for given in _grid(settings)
        ]
    return list(dict.fromkeys(choices))


def _grid(settings: Settings) -> Iterator[Settings]:
    """Every combination. Neither TOML nor a shell has a null, so "none" stands for it."""
    if empty := [key for key, value in settings.items() if not values(value)]:
        raise InputError(f"{empty[0]} has no values")
    for combination in itertools.product(*map(values, settings.values())):
        given = (None if value in ("none", "None") else value for value in combination)
        yield dict(zip(settings, given, strict=True))


def _check_size(experiment: Experiment) -> None:
    def size(settings: Settings) -> int:
        return math.prod(len(values(value)) for value in settings.values())

    runs = sum(
        s.seeds * len(s.K) * size(s.task_settings) * sum(map(size, s.algorithms.values()))
        for s in experiment.sweeps.values()
    )
    if runs > MAX_RUNS:
        raise InputError(f"that is {runs:,} runs, and the limit is {MAX_RUNS:,}")


def _check_names(experiment: Experiment) -> None:
    sweeps = experiment.sweeps.values()
    used: dict[registry.Kind, set[str]] = {
        "task": {sweep.task for sweep in sweeps},
        "algorithm": {source for sweep in sweeps for source in sweep.algorithms},
    }
    for kind, sources in used.items():
        owners: dict[str, str] = {}
        for source in sorted(sources):
            other = owners.setdefault(registry.row_name(kind, source), source)
            if other != source:
                raise InputError(f"{other} and {source} would share one name: rename a class")
