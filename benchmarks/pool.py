"""Run jobs on all cores, one thread each, and show progress."""

import os
import signal
import sys
import threading
import time
import warnings
from collections.abc import Sequence
from concurrent.futures import Future, wait

import loky
import psutil
from tqdm import tqdm

from .jobs import Failure, Job
from .store import Store

WORKER_ENVIRONMENT = {
    **{f"{name}_NUM_THREADS": "1" for name in ("OMP", "MKL", "OPENBLAS", "NUMEXPR")},
    "VECLIB_MAXIMUM_THREADS": "1",
    # By default glibc hands each step's activations back to the kernel, and faults them in again.
    "MALLOC_MMAP_THRESHOLD_": str(2**25),
    "MALLOC_TRIM_THRESHOLD_": str(2**27),
}
BAR = "{percentage:3.0f}%|{bar}| {desc} [{elapsed} spent, {remaining} left]"

Failures = dict[str, Failure]  # by key


def worker_count(jobs: Sequence[Job], wanted: int | None, memory: int) -> int:
    """As many as wanted, but no more than memory holds if the largest jobs coincide."""
    largest = sorted((job.bytes for job in jobs), reverse=True)[: wanted or loky.cpu_count()]
    while len(largest) > 1 and sum(largest) > memory:
        largest.pop()
    return len(largest)


def one_thread_pool(workers: int) -> loky.ProcessPoolExecutor:
    # loky restarts a worker whose memory has grown, and says so; nothing is lost.
    warnings.filterwarnings("ignore", "A worker stopped while some jobs", UserWarning)
    return loky.ProcessPoolExecutor(
        workers, initializer=_follow, initargs=(os.getpid(),), env=WORKER_ENVIRONMENT
    )


def run_jobs(jobs: Sequence[Job], store: Store, workers: int) -> Failures:
    pool, failures = one_thread_pool(workers), Failures()
    try:
        waiting: dict[Future[Failures], dict[str, float]] = {
            pool.submit(_work, job, store): job.seconds() for job in jobs
        }
        with _Progress(list(waiting.values())) as progress:
            while waiting:
                done, _ = wait(waiting, timeout=0.5)
                for future in done:
                    failures |= future.result()
                    progress.advance(list(waiting.pop(future).values()))
                for future, left in waiting.items():
                    stored = [key for key in left if future.running() and store.path(key).exists()]
                    progress.advance([left.pop(key) for key in stored])
    finally:
        pool.shutdown(kill_workers=True)
    return failures


class _Progress(tqdm):  # pyright: ignore[reportMissingTypeArgument]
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


def _work(job: Job, store: Store) -> Failures:
    failures = Failures()
    for run, outcome in job.execute():
        if isinstance(outcome, Failure):
            failures[run.key] = outcome
        else:
            store.put(run.key, outcome)
    return failures


def _follow(driver: int) -> None:
    """Leave Ctrl-C to the driver, and end when it does, however it does."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)

    def watch() -> None:
        try:
            process = psutil.Process(driver)
            while process.status() != psutil.STATUS_ZOMBIE:
                time.sleep(0.5)
        finally:
            os._exit(1)

    threading.Thread(target=watch, daemon=True).start()
