"""Batched matrix products, by the faster of the two libraries in torch."""

from typing import cast

import torch
from torch import Tensor

# `bmm` leaves float32 to MKL, which beats oneDNN on Intel, and on a Zen 5 runs at half its rate.
ONEDNN = (
    torch.backends.mkldnn.is_available()
    and torch.backends.cpu.get_cpu_capability() == "AVX512"
    and torch.cpu.get_capabilities()["cpu_name"].startswith("AMD")
)
LARGE = 192  # in every dimension; below it, a call for each network can cost more than it saves


def product(
    a: Tensor, b: Tensor, offset: Tensor | None = None, out: Tensor | None = None
) -> Tensor:
    """a [M, N, i] @ b [M, i, j] + offset [M, 1, j]."""
    if a.dtype == torch.float32 and a.is_cpu and ONEDNN and min(a.shape[1], *b.shape[1:]) >= LARGE:
        offsets = [None] * len(a) if offset is None else offset[:, 0]
        return torch.stack([_linear(*each) for each in zip(a, b, offsets, strict=True)], out=out)
    return torch.bmm(a, b, out=out) if offset is None else torch.baddbmm(offset, a, b, out=out)


def _linear(a: Tensor, b: Tensor, offset: Tensor | None) -> Tensor:
    return cast(Tensor, torch.ops.mkldnn._linear_pointwise(a, b.T, offset, "none", [], ""))
