"""The one runner: plan an experiment, compute what the store lacks, and write its table."""

import json
import math
import tempfile
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from datetime import timedelta
from pathlib import Path

from ..envs.errors import InputError
from ..envs.extras import require
from . import devices, pool, registry
from .experiment import Experiment
from .jobs import Failure, group, shard
from .options import DEFAULT_OUT
from .plan import make_plan
from .run import Row, Run
from .store import Store, write
from .workers import workers


@dataclass(frozen=True, kw_only=True)
class Place:
    """Where an experiment runs, and where it is stored."""

    out: Path = DEFAULT_OUT
    jobs: int | None = None  # local workers
    device: str = "cpu"
    scheduler: str | None = None  # Dask's address
    shard: tuple[int, int] | None = None  # I of N, counted from 1


@dataclass(frozen=True)
class Outcome:
    table: Path | None  # None after a shard
    failures: list[tuple[Run, Failure]]

    def report(self) -> str:
        """The first failure in full, and a line for each of the first ten."""
        lines = [
            f"Failed: {run.algorithm.label} on {run.task.label}, K={run.K}, seed {run.seed}: "
            f"{error}: {message}"
            for run, (error, message, _) in self.failures[:10]
        ]
        return "\n".join([self.failures[0][1].trace, *lines])


class Runner:
    def __init__(
        self, experiment: Experiment, place: Place, say: Callable[[str], None], dry: bool = False
    ) -> None:
        self.experiment, self.place, self.store, self.dry = experiment, place, Store(place.out), dry
        timed = experiment.measure == "timing"
        if place.scheduler and timed:
            raise InputError("times are taken on one machine, alone: leave out --scheduler")
        if place.jobs is not None and place.jobs < 1:
            raise InputError("jobs must be at least 1")
        self.table = place.out / f"{experiment.name}.parquet"
        for sweep in experiment.sweeps.values():
            if (path := registry.table_path(sweep.task)) and path.resolve() == self.table.resolve():
                raise InputError(f"the results would replace {path}: choose another --out")
        if not place.scheduler:
            devices.check(place.device)
        memory = math.inf if place.scheduler else devices.memory(place.device)
        self.plan = make_plan(experiment, place.device, memory, say, dry)
        runs = shard(self.plan.runs, *place.shard) if place.shard else self.plan.runs
        self.rows = {run.key: self.store.get(run.key) for run in runs}
        self.missing = [run for run in runs if self.rows[run.key] is None]
        self.jobs = group(self.missing)
        self.workers = pool.worker_count(self.jobs, 1 if timed else place.jobs, memory)

    def status(self) -> str:
        total, missing = len(self.rows), len(self.missing)
        text = (
            f"{self.experiment.name}: {total} runs, {total - missing} stored, {missing} to compute"
        )
        if missing and not self.place.scheduler:
            seconds = self._forecast()
            forecast = timedelta(seconds=round(2 + max(sum(seconds) / self.workers, *seconds)))
            text += f" (roughly {forecast} with {self.workers} worker{'s' * (self.workers > 1)})"
        return text

    def listing(self) -> list[str]:
        """What would run: a line for each task and algorithm, with the settings it changes."""
        counts = Counter((run.task, run.algorithm) for run in self.missing)
        sizes = {pair: set[int]() for pair in counts}
        for run in self.missing:
            sizes[run.task, run.algorithm].add(run.K)
        return [
            f"{task.label}  {algorithm.label}  K={json.dumps(sorted(sizes[task, algorithm]))}  "
            f"{count} run{'s' * (count > 1)}"
            for (task, algorithm), count in counts.items()
        ]

    def run(self) -> Outcome:
        self.store.folder.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryFile(dir=self.store.folder if self.jobs else self.place.out):
            pass  # a folder that cannot be written must fail now, not after the first long run
        failures = self._compute() if self.jobs else {}
        for run in self.missing:
            failure = failures.get(run.key)
            failed = [run.row("failed", error=failure.error)] if failure else None
            self.rows[run.key] = failed or self.store.get(run.key)
        table = None if self.place.shard else self.table
        if table:
            write(table, self._tidy())
        return Outcome(table, [(r, failures[r.key]) for r in self.missing if r.key in failures])

    def _compute(self) -> pool.Failures:
        if self.place.scheduler:
            require("dask", "a scheduler needs")
            from . import cluster

            return cluster.run_jobs(self.jobs, self.store, self.place.scheduler, self.place.device)
        return pool.run_jobs(self.jobs, self.store, self.workers, self.place.device)

    def _forecast(self) -> list[float]:
        """Seconds for each job. A dry run measures the long ones on this machine."""
        seconds = [sum(job.seconds().values()) for job in self.jobs]
        firsts = [job.runs[0] for job in self.jobs]
        if not (self.dry and any(run.measure == "control" for run in firsts)):
            return seconds
        from .probe import training_seconds

        specs = {run.algorithm: run.task.build().spec for run in firsts if run.measure == "control"}
        with workers(1) as worker:
            timed = dict(
                zip(specs, worker.map(training_seconds, specs, specs.values()), strict=True)
            )
        return [
            timed.get(run.algorithm) or rough for run, rough in zip(firsts, seconds, strict=True)
        ]

    def _tidy(self) -> list[Row]:
        experiment, rows = self.experiment, list[Row]()
        note = " ".join([experiment.note, *self.plan.notes]).strip()
        common = {"plot": experiment.plot, "preset": experiment.preset, "note": note}
        for panel, runs in self.plan.panels.items():
            for run in runs:
                stored = self.rows[run.key]
                if stored is None:
                    raise OSError(f"{self.store.path(run.key)} vanished while the sweep ran")
                rows += [row | common | {"panel": panel} for row in stored]
        return rows
