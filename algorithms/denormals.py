"""Adam's averages for a silent unit decay into denormal numbers, which are slow on a CPU."""

from collections.abc import Generator
from contextlib import contextmanager

import torch


@contextmanager
def flushed() -> Generator[None]:
    torch.set_flush_denormal(True)
    try:
        yield
    finally:
        torch.set_flush_denormal(False)
