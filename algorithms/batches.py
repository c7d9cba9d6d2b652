"""The random side of training: batches, perturbed targets and dropout masks."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from ..envs.data import Floats, Ints
from .blocks import Placement, block_starts
from .ensemble import as_floats
from .networks import Dropout, Network
from .recipe import Recipe

DRAWN_AT_ONCE = 2**14  # samples per member


class Batch(NamedTuple):
    """N samples for each of M members, sorted by block."""

    rows: Tensor  # [M * N], into the data
    placement: Placement
    y: Tensor  # [M, 1, N]
    dropout: Dropout | None


def batches(
    recipe: Recipe,
    network: Network,
    block: Ints,
    targets: Floats,
    rngs: Sequence[np.random.Generator],
    steps: int,
) -> Iterator[Batch]:
    """One batch for each step. block [samples]; targets [M, samples].

    A member draws from its own generator alone, so it learns the same in any ensemble.
    """
    M, samples = targets.shape
    size = recipe.batch_size or samples
    order = np.argsort(block, kind="stable")
    blocks = torch.from_numpy(block.astype(np.int32)).to(network.device)
    y = as_floats(targets, network.device)
    chunk = max(1, DRAWN_AT_ONCE // size)
    for done in range(0, steps, chunk):
        count = min(chunk, steps - done)
        if recipe.batch_size is None:
            ranks = np.broadcast_to(np.arange(samples), (count, M, samples))
        else:
            ranks = np.stack([rng.integers(0, samples, (count, size), np.int32) for rng in rngs], 1)
            ranks.sort()
        rows = torch.from_numpy(order.take(ranks)).to(network.device)
        in_block = blocks.index_select(0, rows.view(-1)).view_as(rows)
        starts = block_starts(in_block, network.blocks)
        yield from map(
            Batch,
            rows.flatten(1),
            map(Placement, in_block.unsqueeze(-1), starts, strict=True),
            y.expand(count, -1, -1).gather(2, rows).unsqueeze(2),
            _dropouts(recipe.dropout, network, rngs, count, size),
            strict=True,
        )


def _dropouts(
    rate: float, network: Network, rngs: Sequence[np.random.Generator], steps: int, size: int
) -> Sequence[Dropout | None]:
    """Each mask is a window on a strip of independent draws, moved on by one at every step.

    Drawing every mask anew would cost more than the rest of the step.
    """
    if not rate:
        return [None] * steps
    gain, length = 1 / (1 - rate), size * network.m
    draws = np.stack([rng.random((network.depth, length + steps - 1), np.float32) for rng in rngs])
    strips = as_floats(draws >= rate, network.device).mul_(gain)
    windows = strips.unfold(2, length, 1).unflatten(3, (size, network.m)).permute(1, 2, 0, 3, 4)
    return [Dropout(masks, gain) for masks in zip(*windows, strict=True)]
