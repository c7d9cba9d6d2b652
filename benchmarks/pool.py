"""Run jobs on the workers, and show progress."""

import sys
from collections.abc import Sequence
from concurrent.futures import Future, wait

from tqdm import tqdm

from .jobs import Failure, Job
from .store import Store
from .workers import cores, workers

BAR = "{percentage:3.0f}%|{bar}| {desc} [{elapsed} spent, {remaining} left]"

Failures = dict[str, Failure]  # by key


def worker_count(jobs: Sequence[Job], wanted: int | None, memory: float) -> int:
    """As many as wanted, but no more than memory holds if the largest jobs coincide."""
    largest = sorted((job.bytes for job in jobs), reverse=True)[: wanted or cores()]
    while len(largest) > 1 and sum(largest) > memory:
        largest.pop()
    return len(largest)


def run_jobs(jobs: Sequence[Job], store: Store, count: int, device: str) -> Failures:
    failures = Failures()
    with workers(count, device) as pool:
        waiting: dict[Future[Failures], dict[str, float]] = {
            pool.submit(work, job, store): job.seconds() for job in jobs
        }
        with ProgressBar(list(waiting.values())) as progress:
            while waiting:
                done, _ = wait(waiting, timeout=0.5)
                for future in done:
                    failures |= future.result()
                    progress.advance(list(waiting.pop(future).values()))
                for future, left in waiting.items():
                    stored = [key for key in left if future.running() and store.path(key).exists()]
                    progress.advance([left.pop(key) for key in stored])
    return failures


class ProgressBar(tqdm):  # pyright: ignore[reportMissingTypeArgument]
    """Measured in forecast seconds, since runs differ a thousandfold in length."""

    def __init__(self, forecasts: Sequence[dict[str, float]]) -> None:
        self.runs, self.finished = sum(map(len, forecasts)), 0
        super().__init__(
            desc=f"0/{self.runs} runs",
            total=sum(sum(forecast.values()) for forecast in forecasts) * (1 + 1e-9),
            bar_format=BAR,
            smoothing=0,
            miniters=0,
            mininterval=0.5 if sys.stderr.isatty() else 30,
        )

    def advance(self, seconds: list[float]) -> None:
        self.finished += len(seconds)
        self.set_description_str(f"{self.finished}/{self.runs} runs", refresh=False)
        self.update(sum(seconds))


def work(job: Job, store: Store) -> Failures:
    failures = Failures()
    for run, outcome in job.execute(store):
        if isinstance(outcome, Failure):
            failures[run.key] = outcome
        else:
            store.put(run.key, outcome)
    return failures
