"""Trained networks, evaluated on every block."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from ..envs.data import Floats
from .induction import Estimate
from .networks import Network, Weights

CACHED_FLOATS = 2**16  # activations per pass on a CPU: two layers of them stay in its cache
GPU_FLOATS = 2**26


class Ensemble(NamedTuple):
    network: Network
    weights: Weights

    def first(self, M: int) -> Ensemble:
        return Ensemble(self.network, [w[:M] for w in self.weights])

    def values(self, x: Tensor) -> Tensor:
        """Each member's f with each x in each block. [N, dim] -> [M, N, blocks]."""
        net, M = self.network, len(self.weights[0])
        budget = CACHED_FLOATS if net.device.type == "cpu" else GPU_FLOATS
        rows = max(32, budget // (net.blocks * net.m))
        group = max(1, rows // max(1, len(x)))
        values = x.new_empty(M, len(x), net.blocks)
        for i in range(0, M, group):
            weights = self.weights if group >= M else [w[i : i + group] for w in self.weights]
            count, matrix = len(weights[0]), weights[0].flatten(2)
            for j in range(0, len(x), rows):
                first = torch.bmm(x[j : j + rows].expand(count, -1, -1), matrix)
                f, _ = net.forward(weights, first.view(count, -1, net.m))
                values[i : i + group, j : j + rows] = f.view(count, -1, net.blocks)
        return values

    def estimate(self, q: Callable[[Tensor], Tensor]) -> Estimate:
        """Wrap a function of tensors on this ensemble's device as one of arrays."""

        @torch.inference_mode()
        def on_arrays(x: Floats) -> Floats:
            return q(as_floats(x, self.network.device)).cpu().numpy()

        return on_arrays


def as_floats(array: Floats | NDArray[np.bool_], device: torch.device) -> Tensor:
    return torch.from_numpy(array.astype("float32", order="C")).to(device)
