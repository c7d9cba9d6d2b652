"""What the machine offers."""

import contextlib
import itertools
import platform
from pathlib import Path

import filelock
import platformdirs
import psutil

from ..envs.errors import InputError

CGROUP_LIMIT = Path("/sys/fs/cgroup/memory.max")
_turns: list[object] = []  # held locks


def check(device: str) -> None:
    if device == "cpu":
        return
    import torch

    gpus = [f"cuda:{index}" for index in range(torch.cuda.device_count())]
    usable = ["cpu", *(["cuda"] if gpus else []), *gpus]
    if device not in usable:
        raise InputError(f"device {device!r} is not available; choose from: {', '.join(usable)}")


def memory(device: str) -> int:
    """Bytes. On GPUs, the smaller of their own and the host's."""
    limits = [psutil.virtual_memory().total]
    if CGROUP_LIMIT.exists() and (limit := CGROUP_LIMIT.read_text().strip()).isdigit():
        limits.append(int(limit))
    if device != "cpu":
        import torch

        gpus = torch.cuda.device_count() if device == "cuda" else 1
        limits.append(gpus * torch.cuda.get_device_properties(device).total_memory)
    return min(limits)


def take_gpu() -> None:
    """Share this machine's GPUs out in turn. A process keeps its turn for as long as it lives."""
    import torch

    folder = platformdirs.user_cache_path("viper-bench") / "turns" / platform.node()
    folder.mkdir(parents=True, exist_ok=True)
    for turn in itertools.count():
        with contextlib.suppress(filelock.Timeout):
            _turns.append(filelock.FileLock(folder / str(turn)).acquire(timeout=0))
            return torch.cuda.set_device(turn % max(1, torch.cuda.device_count()))


def model(device: str) -> str:
    if device == "cpu":
        from pytest_benchmark.plugin import get_cpu_info

        return f"cpu ({get_cpu_info().get('brand_raw', 'unknown model')})"
    import torch

    return f"cuda ({torch.cuda.get_device_name(device)})"
