"""The first layer's products with an input that is zero outside one block, never built in full."""

import itertools
from collections.abc import Iterator
from typing import NamedTuple, Protocol

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import embedding_bag

from .networks import Network

LARGE_BLOCK = 2**14  # weights in one block, from which a matrix product for each is worth its call


class Placement(NamedTuple):
    """Where the N inputs of each of M members belong. They are sorted by block."""

    block: Tensor  # int32 [M, N, 1]
    starts: Tensor  # where each block's inputs begin, [M, 1, blocks]


class BlockProducts(Protocol):
    """For x [M, N, dim], weight and its gradient [M, dim, blocks, m], and deltas [M, N, m]."""

    def forward(self, weight: Tensor, x: Tensor, placement: Placement) -> Tensor:
        """phi W, [M, N, m]."""
        ...

    def gradient(self, x: Tensor, placement: Placement, deltas: Tensor) -> Tensor:
        """phi^T deltas, which holds until the next call."""
        ...


def block_products(network: Network, M: int, N: int) -> BlockProducts:
    # With more threads, numpy's pool and torch's would fight for the cores.
    one_thread = network.device.type == "cpu" and torch.get_num_threads() == 1
    large = network.dim * network.m >= LARGE_BLOCK
    return Sliced(network, M) if one_thread and large else Bagged(network, M, N)


class Bagged:
    """Both products are weighted sums of rows, which `embedding_bag` does in one call."""

    def __init__(self, network: Network, M: int, N: int) -> None:
        def count(stop: int) -> Tensor:
            return torch.arange(stop, dtype=torch.int32, device=network.device)

        dim, self.blocks = network.dim, network.blocks
        self.weight_rows = (count(M * dim) * self.blocks).view(M, 1, dim)
        self.input_bags = count(M * N + 1) * dim
        self.delta_rows = count(M * N).view(M, 1, N).expand(M, dim, N).flatten()
        self.weight_bags = (count(M * dim) * N).view(M, dim, 1)

    def forward(self, weight: Tensor, x: Tensor, placement: Placement) -> Tensor:
        m = weight.shape[-1]
        return embedding_bag(
            (self.weight_rows + placement.block).view(-1),
            weight.view(-1, m),
            self.input_bags,
            mode="sum",
            per_sample_weights=x.reshape(-1),
            include_last_offset=True,
        ).view(*x.shape[:2], m)

    def gradient(self, x: Tensor, placement: Placement, deltas: Tensor) -> Tensor:
        m = deltas.shape[-1]
        return embedding_bag(
            self.delta_rows,
            deltas.view(-1, m),
            (self.weight_bags + placement.starts).view(-1),
            mode="sum",
            per_sample_weights=x.mT.reshape(-1),
        ).view(len(x), -1, self.blocks, m)


class Sliced:
    """One matrix product for each member and block. For so few rows, numpy's is the fastest."""

    def __init__(self, network: Network, M: int) -> None:
        self.grad = torch.empty(M, *network.shapes[0])

    def forward(self, weight: Tensor, x: Tensor, placement: Placement) -> Tensor:
        first = x.new_empty(*x.shape[:2], weight.shape[-1])
        matrices, inputs, out = weight.numpy(), x.numpy(), first.numpy()
        for i, a, rows in _slices(placement):
            np.matmul(inputs[i, rows], matrices[i, :, a], out=out[i, rows])
        return first

    def gradient(self, x: Tensor, placement: Placement, deltas: Tensor) -> Tensor:
        inputs, errors, out = x.numpy(), deltas.numpy(), self.grad.numpy()
        for i, a, rows in _slices(placement):
            if len(part := inputs[i, rows]) > 1:
                np.matmul(part.T, errors[i, rows], out=out[i, :, a])
            else:  # numpy would leave these to a slow loop of its own
                torch.mm(x[i, rows].T, deltas[i, rows], out=self.grad[i, :, a])
        return self.grad


def block_starts(block: Tensor, blocks: int) -> Tensor:
    """Where each block begins. Sorted block [..., N] -> [..., 1, blocks]."""
    every = torch.arange(blocks, dtype=block.dtype, device=block.device)
    every = every.expand(*block.shape[:-1], blocks).contiguous()
    return torch.searchsorted(block, every, out_int32=True).unsqueeze(-2)


def _slices(placement: Placement) -> Iterator[tuple[int, int, slice]]:
    """Each member and block, with its rows."""
    for i, (starts,) in enumerate(placement.starts.tolist()):
        for a, (start, stop) in enumerate(itertools.pairwise([*starts, None])):
            yield i, a, slice(start, stop)
