"""Group runs into jobs, and carry a job out in a worker."""

import heapq
import importlib
import traceback
from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator
from typing import NamedTuple

from ..algorithms.base import training_key
from .fitting import Fitter
from .plan import cost
from .run import Row, Run, code_of
from .store import Store

CHANGED = "the code or its libraries changed while the sweep ran, or differ on this worker"


class Failure(NamedTuple):
    error: str  # the exception's type; its message may hold paths, and stays out of the rows
    message: str
    trace: str

    @classmethod
    def of(cls, error: BaseException) -> Failure:
        return cls(type(error).__name__, str(error), "".join(traceback.format_exception(error)))


class Job(NamedTuple):
    """Runs on one task and seed, in order of K."""

    runs: list[Run]

    @property
    def bytes(self) -> float:
        return max(cost(run.task, run.algorithm, run.K).bytes for run in self.runs)

    def seconds(self) -> dict[str, float]:
        """A forecast for each run's key. Shared training falls to the first run that needs it."""
        costs = [cost(run.task, run.algorithm, run.K) for run in self.runs]
        forecast, trained = dict[str, float](), 0.0
        for run, (_, seconds, training) in zip(self.runs, costs, strict=True):
            forecast[run.key] = seconds + max(0.0, training - trained)
            trained = max(trained, training)
        return forecast

    def execute(self, store: Store) -> Iterator[tuple[Run, list[Row] | Failure]]:
        fitter = None
        for index, run in enumerate(self.runs):
            try:
                if code_of(run.task, run.algorithm, run.measure) != run.code:
                    raise RuntimeError(CHANGED)
                measure = importlib.import_module(f".{run.measure}", __package__).measure
                task, algorithm = run.task.build(), run.algorithm.build()
                if fitter is None and task.source_hash() != run.data_hash:
                    raise RuntimeError("the data changed while the sweep ran: start it again")
                if run.measure == "control":
                    files = store.checkpoint(run.key), store.policy(run.key)
                    measured = measure(task, algorithm, run.K, run.seed, *files)
                else:
                    if fitter is None:
                        remaining = [later.algorithm.build() for later in self.runs[index:]]
                        fitter = Fitter(task, run.seed, self.runs[-1].K, remaining)
                    measured = measure(fitter, algorithm, run.K)
                rows = [run.row(**row) for row in measured]
            except Exception as error:
                fitter = None  # its training may have stopped halfway
                yield run, Failure.of(error)
            else:
                yield run, rows


def group(runs: Iterable[Run]) -> list[Job]:
    """Longest first, so that no core is left alone with a long job at the end."""
    groups: dict[Hashable, list[Run]] = defaultdict(list)
    for run in sorted(runs, key=lambda run: run.K):
        kin = training_key(run.algorithm.build(), run.K) or run.algorithm
        alone = run.key if run.measure == "control" else None
        groups[run.task, run.seed, kin, alone].append(run)
    return sorted(map(Job, groups.values()), key=lambda job: -sum(job.seconds().values()))


def shard(runs: Iterable[Run], index: int, count: int) -> list[Run]:
    """Part `index`, from 1, of `count` with like forecasts. What is stored plays no part."""
    jobs = group(runs)
    loads, own = [(0.0, part) for part in range(1, 1 + min(count, len(jobs)))], list[Run]()
    for job in jobs:
        load, part = loads[0]
        heapq.heapreplace(loads, (load + sum(job.seconds().values()) + 1e-3, part))
        own += job.runs * (part == index)
    return own
