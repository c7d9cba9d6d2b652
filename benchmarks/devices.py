"""What the machine offers."""

from pathlib import Path

import psutil

from ..envs.errors import InputError

CGROUP_LIMIT = Path("/sys/fs/cgroup/memory.max")


def check(device: str) -> None:
    if device == "cpu":
        return
    import torch

    gpus = [f"cuda:{index}" for index in range(torch.cuda.device_count())]
    usable = ["cpu", *(["cuda"] if gpus else []), *gpus]
    if device not in usable:
        raise InputError(f"device {device!r} is not available; choose from: {', '.join(usable)}")


def memory(device: str) -> int:
    """Bytes. On a GPU, the smaller of its own and the host's."""
    limits = [psutil.virtual_memory().total]
    if CGROUP_LIMIT.exists() and (limit := CGROUP_LIMIT.read_text().strip()).isdigit():
        limits.append(int(limit))
    if device != "cpu":
        import torch

        limits.append(torch.cuda.mem_get_info(device)[1])
    return min(limits)


def model(device: str) -> str:
    if device == "cpu":
        from pytest_benchmark.plugin import get_cpu_info

        return f"cpu ({get_cpu_info().get('brand_raw', 'unknown model')})"
    import torch

    return f"cuda ({torch.cuda.get_device_name(device)})"
