"""On a GPU an update is bound by its launches, so it is recorded once and then replayed."""

from collections.abc import Callable
from functools import lru_cache

import torch
from torch import Tensor

Update = Callable[[int], Tensor | None]  # of a phase; see `Learner.phase`


def replayed(update: Update, generator: torch.Generator) -> Update:
    """A phase's first update runs as it is, and warms up. Its second is recorded."""
    device, seen = generator.device, set[int]()
    side = torch.cuda.Stream(device)

    @lru_cache(maxsize=2)
    def recorded(phase: int) -> tuple[torch.cuda.CUDAGraph, Tensor | None]:
        graph = torch.cuda.CUDAGraph()
        if hasattr(graph, "register_generator_state"):  # newer releases of torch do it themselves
            graph.register_generator_state(generator)
        with torch.cuda.graph(graph, stream=side):
            values = update(phase)
        # Recording resets the generator's offset on `side`, which must not overtake the replay.
        torch.cuda.synchronize()
        return graph, values

    def run(phase: int) -> Tensor | None:
        with torch.cuda.device(device):
            if phase in seen:
                graph, values = recorded(phase)
                graph.replay()
                return values
            seen.add(phase)
            torch.cuda.synchronize()
            with torch.cuda.stream(side):
                values = update(phase)
            torch.cuda.synchronize()
            return values

    return run
