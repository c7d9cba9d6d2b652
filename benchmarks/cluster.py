"""Run jobs on Dask. Each of its workers gets the files, and starts the usual local workers."""

import multiprocessing
import tempfile
import uuid
from collections.abc import Sequence
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import Any

from distributed import Client, KilledWorker, Worker, WorkerPlugin, as_completed, get_worker

from ..envs.errors import InputError
from ..envs.files import replacing
from . import bundle
from .jobs import Failure, Job
from .pool import Failures, ProgressBar, work
from .store import Store
from .workers import workers


class _Host(WorkerPlugin):
    """Dask's threads would share torch's seeds, and keep an edited plug-in's old code."""

    def __init__(self, files: bundle.Files, device: str) -> None:
        self.files, self.device = files, device

    def setup(self, worker: Worker) -> None:
        multiprocessing.current_process().daemon = False  # or it could start no process
        self.stack = ExitStack()
        scratch = tempfile.TemporaryDirectory(dir=worker.local_directory)
        self.folder = Path(self.stack.enter_context(scratch))
        bundle.unpack(self.files, self.folder)
        self.files, enter = {}, partial(bundle.enter, self.folder)
        self.pool = self.stack.enter_context(workers(worker.state.nthreads, self.device, enter))

    def teardown(self, worker: Worker) -> None:
        self.stack.close()


def run_jobs(jobs: Sequence[Job], store: Store, address: str, device: str) -> Failures:
    """A job's runs are stored as it ends. If its worker is lost, Dask starts it again."""
    (files, relocated), name, failures = bundle.pack(jobs), f"viper-{uuid.uuid4()}", Failures()
    with _connect(address) as client, ProgressBar([job.seconds() for job in jobs]) as progress:
        client.register_plugin(_Host(files, device), name)
        try:
            futures: dict[Any, Job] = {
                client.submit(_work, name, _Opaque(moved), pure=False, priority=-place): job
                for place, (job, moved) in enumerate(zip(jobs, relocated, strict=True))
            }
            for future in as_completed(list(futures), loop=client.loop):
                failures |= _collect(future, futures[future], store)
                progress.advance(list(futures.pop(future).seconds().values()))
                future.release()
        finally:
            client.unregister_worker_plugin(name)
    return failures


class _Opaque:
    """Dask would take a tuple's contents for tasks of its own."""

    def __init__(self, job: Job) -> None:
        self.job = job


def _connect(address: str) -> Client:
    try:
        return Client(address, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"no Dask scheduler answers at {address}: {error}") from error


def _collect(future: Any, job: Job, store: Store) -> Failures:
    try:
        failures, files = future.result()
    except KilledWorker as error:
        return {run.key: Failure.of(error) for run in job.runs}
    for path in _outputs(job, store):
        if path.name in files:
            path.parent.mkdir(exist_ok=True)
            with replacing(path) as file:
                file.write(files[path.name])
    return failures


def _work(name: str, opaque: _Opaque) -> tuple[Failures, bundle.Files]:
    host: Any = get_worker().plugins[name]
    with tempfile.TemporaryDirectory(dir=host.folder) as folder:
        store = Store(Path(folder))
        store.folder.mkdir()
        failures = host.pool.submit(work, opaque.job, store).result()
        return failures, {p.name: p.read_bytes() for p in _outputs(opaque.job, store) if p.exists()}


def _outputs(job: Job, store: Store) -> list[Path]:
    """A policy comes before its rows, which mark the run as done."""
    return [path for run in job.runs for path in (store.policy(run.key), store.path(run.key))]
