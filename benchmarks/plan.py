"""Turn an experiment into runs, refusing bad input before any work starts."""

import itertools
import math
from collections.abc import Callable, Iterator
from functools import cache
from typing import NamedTuple

from ..algorithms.base import Algorithm, Cost
from ..envs.errors import DataUnavailableError, InputError
from ..envs.task import Task, check_size
from . import devices, registry
from .choice import Choice, setting_names
from .experiment import Experiment, Settings, Sweep
from .overrides import lists, values
from .run import Run, code_of

UNFETCHED = "unfetched"  # in place of a data hash
MAX_RUNS = 1_000_000
PROCESS_BYTES = 2**29  # Python with torch loaded


class Plan(NamedTuple):
    panels: dict[str, list[Run]]  # by sweep
    notes: list[str]

    @property
    def runs(self) -> list[Run]:
        """Each once, though two sweeps may hold it."""
        return list({run.key: run for runs in self.panels.values() for run in runs}.values())


def make_plan(
    experiment: Experiment, device: str, memory: float, say: Callable[[str], None], dry: bool
) -> Plan:
    """A `dry` plan fetches no large data set, and so cannot be run."""
    _check_count(experiment)
    _check_names(experiment)
    # Settings first, so that a slip is reported before any download.
    chosen = {name: _algorithms(sweep, device) for name, sweep in experiment.sweeps.items()}
    for name, sweep in experiment.sweeps.items():
        for algorithm in chosen[name]:
            _measure(experiment, _tasks(sweep)[0], algorithm)
    data = _Data(say, dry)
    sweeps = {name: data.available(sweep) for name, sweep in experiment.sweeps.items()}
    plan = Plan({}, data.report())
    label = devices.model(device) if experiment.measure == "timing" else device.partition(":")[0]
    for name, sweep in sweeps.items():
        plan.panels[name] = []
        for task, algorithm in itertools.product(_tasks(sweep), chosen[name]):
            on_device = "device" in setting_names("algorithm", algorithm.source)
            where = label if on_device or device == "cpu" else "cpu"
            measure, data_hash = _measure(experiment, task, algorithm), data.hash(task)
            code = code_of(task, algorithm, measure)
            most = task.build().max_episodes
            usual = most if measure == "control" else min(1000, most or 1000)
            for K in sorted(set(sweep.K or [usual])):
                _check_fits(task, algorithm, K, memory, counted=data_hash != UNFETCHED)
                plan.panels[name] += [
                    Run(task, algorithm, K, seed, measure, where, data_hash, code)
                    for seed in range(sweep.first_seed, sweep.first_seed + sweep.seeds)
                ]
    return plan


@cache
def cost(task: Choice, algorithm: Choice, K: int) -> Cost:
    own: Cost = algorithm.build().cost(task.build().spec, K)
    return own._replace(bytes=own.bytes + PROCESS_BYTES + task.build().log_bytes(K))


def _check_fits(task: Choice, algorithm: Choice, K: int, memory: float, counted: bool) -> None:
    check_size(task.name, K, task.build().max_episodes if counted else None)
    needed = task.build().log_bytes(K)
    if needed > memory or (needed := cost(task, algorithm, K).bytes) > memory:
        raise InputError(
            f"{algorithm.name} on {task.name} at K = {K:,} needs about {needed / 2**30:,.0f} GiB "
            f"of memory, and there are {memory / 2**30:,.0f}: lower K, m or M"
        )


class _Data:
    """Fetches each task's data once, and puts stand-ins in place of what cannot be had."""

    def __init__(self, say: Callable[[str], None], dry: bool) -> None:
        self.say, self.dry = say, dry
        self.hashes: dict[Choice, str] = {}
        self.replaced: dict[tuple[str, str], DataUnavailableError] = {}  # by task and stand-in

    def hash(self, choice: Choice) -> str:
        if choice not in self.hashes:
            task = choice.build()
            if self.dry and not isinstance(task, Task) and not task.is_ready() and task.expected():
                self.say(f"{choice.name} is not on disk yet: a real run fetches it first.")
                self.hashes[choice] = UNFETCHED
            else:
                self.hashes[choice] = task.source_hash()
                if summary := task.summary():
                    self.say(f"{choice.name}: {summary}.")
        return self.hashes[choice]

    def available(self, sweep: Sweep) -> Sweep:
        try:
            if known := self.replaced.get((sweep.task, sweep.stand_in or "")):
                raise known
            self.hash(_tasks(sweep)[0])
        except DataUnavailableError as error:
            if sweep.stand_in is None:
                raise
            self.replaced[sweep.task, sweep.stand_in] = error
            sweep = sweep.model_copy(update={"task": sweep.stand_in})
            most = _tasks(sweep)[0].build().max_episodes or math.inf
            return sweep.model_copy(update={"K": [min(K, most) for K in sweep.K]})
        return sweep

    def report(self) -> list[str]:
        """Say in one line what stands in, and return the notes for the figure."""
        if self.replaced:
            names = ", ".join(stand_in for _, stand_in in self.replaced)
            others = f", and likewise for {len(self.replaced) - 1} more" * (len(self.replaced) > 1)
            self.say(f"{next(iter(self.replaced.values()))}{others}. Using {names} instead.")
        return [f"{stand_in} stands in for {task}." for task, stand_in in self.replaced]


def _measure(experiment: Experiment, task: Choice, algorithm: Choice) -> str:
    finite = isinstance(task.build(), Task)
    if finite != isinstance(algorithm.build(), Algorithm):
        kinds = ["continuous actions", "finitely many actions"]
        raise InputError(
            f"{algorithm.name} is for {kinds[not finite]}, and {task.name} has {kinds[finite]}"
        )
    if experiment.plot not in ("sweep", "tune") and finite == (experiment.plot == "table2"):
        raise InputError(f"{experiment.plot} cannot show {task.name}")
    return experiment.measure if finite else "control"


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
    for combination in itertools.product(*lists(settings).values()):
        given = (None if value in ("none", "None") else value for value in combination)
        yield dict(zip(settings, given, strict=True))


def _check_count(experiment: Experiment) -> None:
    def size(settings: Settings) -> int:
        return math.prod(len(values(value)) for value in settings.values())

    runs = sum(
        s.seeds * max(1, len(s.K)) * size(s.task_settings) * sum(map(size, s.algorithms.values()))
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
