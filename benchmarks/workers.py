"""Worker processes: one for each core, with one thread in each."""

import os
import signal
import threading
import time
import warnings
from collections.abc import Callable, Generator
from concurrent.futures import Executor
from contextlib import contextmanager

import loky
import psutil

from . import devices

ENVIRONMENT = {
    **{f"{name}_NUM_THREADS": "1" for name in ("OMP", "MKL", "OPENBLAS", "NUMEXPR")},
    "VECLIB_MAXIMUM_THREADS": "1",
    # By default glibc hands each step's activations back to the kernel, and faults them in again.
    "MALLOC_MMAP_THRESHOLD_": str(2**25),
    "MALLOC_TRIM_THRESHOLD_": str(2**27),
}


def cores() -> int:
    return loky.cpu_count()


@contextmanager
def workers(
    count: int, device: str = "cpu", setup: Callable[[], None] | None = None
) -> Generator[Executor]:
    """They end with the block, finished or not, and also if this process is killed."""
    # loky restarts a worker whose memory has grown, and says so; nothing is lost.
    warnings.filterwarnings("ignore", "A worker (stopped|was restarted) while", UserWarning)
    pool = loky.ProcessPoolExecutor(
        count, initializer=_start, initargs=(os.getpid(), device, setup), env=ENVIRONMENT
    )
    try:
        yield pool
    finally:
        pool.shutdown(kill_workers=True)


def _start(driver: int, device: str, setup: Callable[[], None] | None) -> None:
    _follow(driver)
    if device == "cuda":
        devices.take_gpu()
    if setup:
        setup()


def _follow(driver: int) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the driver's business

    def watch() -> None:
        try:
            process = psutil.Process(driver)
            while process.status() != psutil.STATUS_ZOMBIE:
                time.sleep(0.5)
        finally:
            os._exit(1)

    threading.Thread(target=watch, daemon=True).start()
