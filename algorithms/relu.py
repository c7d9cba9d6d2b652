"""The backward pass of a ReLU, for both families of methods."""

import torch
from torch import Tensor


def where_active(delta: Tensor, h: Tensor) -> Tensor:
    """Zero `delta` where ReLU or dropout silenced the unit, in one pass and in place."""
    return torch.ops.aten.threshold_backward.grad_input(delta, h, 0, grad_input=delta)
