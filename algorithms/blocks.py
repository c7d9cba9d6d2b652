"""The first layer's products with an input that is zero outside one block, never built in full."""

import torch
from torch import Tensor
from torch.nn.functional import embedding_bag


class BlockProducts:
    """Both products are weighted sums of rows, which `embedding_bag` does with no padding.

    An instance holds the index tables for one shape: M members with N inputs each.
    """

    def __init__(self, M: int, N: int, dim: int, blocks: int, device: torch.device) -> None:
        def count(stop: int) -> Tensor:
            return torch.arange(stop, dtype=torch.int32, device=device)

        self.blocks = blocks
        self.weight_rows = (count(M * dim) * blocks).view(M, 1, dim)
        self.input_bags = count(M * N + 1) * dim
        self.delta_rows = count(M * N).view(M, 1, N).expand(M, dim, N).flatten()
        self.weight_bags = (count(M * dim) * N).view(M, dim, 1)

    def forward(self, weight: Tensor, x: Tensor, block: Tensor) -> Tensor:
        """phi W. weight [M, dim, blocks, m], x [M, N, dim], int32 block [M, N, 1] -> [M, N, m]."""
        m = weight.shape[-1]
        return embedding_bag(
            (self.weight_rows + block).view(-1),
            weight.view(-1, m),
            self.input_bags,
            mode="sum",
            per_sample_weights=x.reshape(-1),
            include_last_offset=True,
        ).view(*x.shape[:2], m)

    def gradient(self, x: Tensor, starts: Tensor, deltas: Tensor) -> Tensor:
        """phi^T deltas, for inputs sorted by block; `starts` is `block_starts` of them.

        x [M, N, dim], starts [M, 1, blocks], deltas [M, N, m] -> [M, dim, blocks, m].
        """
        m = deltas.shape[-1]
        return embedding_bag(
            self.delta_rows,
            deltas.view(-1, m),
            (self.weight_bags + starts).view(-1),
            mode="sum",
            per_sample_weights=x.mT.reshape(-1),
        ).view(len(x), -1, self.blocks, m)


def block_starts(block: Tensor, blocks: int) -> Tensor:
    """Where each block begins. Sorted block [..., N] -> [..., 1, blocks]."""
    every = torch.arange(blocks, dtype=block.dtype, device=block.device)
    every = every.expand(*block.shape[:-1], blocks).contiguous()
    return torch.searchsorted(block, every, out_int32=True).unsqueeze(-2)
