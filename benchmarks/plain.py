"""Plain PyTorch versions of our fast paths: the yardstick for speed, and the tests' oracle."""

import torch
from torch import Tensor, nn


def dense_inputs(x: Tensor, block: Tensor, blocks: int) -> Tensor:
    """[N, dim] -> [N, dim * blocks], in the order of the ensemble's first layer."""
    return (x[:, :, None] * nn.functional.one_hot(block, blocks)[:, None]).flatten(1)


def network(inputs: int, m: int, dropout: float) -> nn.Sequential:
    return nn.Sequential(
        *(nn.Linear(inputs, m), nn.ReLU(), nn.Dropout(dropout)),
        *(nn.Linear(m, m), nn.ReLU(), nn.Dropout(dropout)),
        nn.Linear(m, 1),
    )


def train(phi: Tensor, y: Tensor, m: int, steps: int) -> nn.Sequential:
    """One member, with autograd and the default Adam."""
    model = network(phi.shape[1], m, 0.2).to(phi.device)
    optimizer = torch.optim.Adam(model.parameters())
    for _ in range(steps):
        rows = torch.randint(len(y), (64,), device=y.device)
        optimizer.zero_grad()
        nn.functional.mse_loss(model(phi[rows])[:, 0], y[rows]).backward()
        optimizer.step()
    return model.eval()


def gradients(model: nn.Module, phi: Tensor) -> Tensor:
    """grad_W f for each input, [N, p]."""

    def f(weights: dict[str, Tensor], row: Tensor) -> Tensor:
        return torch.func.functional_call(model, weights, row)[0]

    weights = {name: w.detach() for name, w in model.named_parameters()}
    grads: dict[str, Tensor] = torch.func.vmap(torch.func.grad(f), (None, 0))(weights, phi)
    return torch.cat([g.flatten(1) for g in grads.values()], 1)


def rank_one_inverse(g: Tensor, ridge: float) -> Tensor:
    """(ridge I + sum g g^T)^-1, by one Sherman-Morrison update for each row of g."""
    inverse = torch.eye(g.shape[1], dtype=g.dtype, device=g.device) / ridge
    for row in g:
        u = inverse @ row
        inverse.addr_(u / -(1 + row @ u), u)
    return inverse


def widths(g: Tensor, inverse: Tensor) -> Tensor:
    return ((g @ inverse) * g).sum(1).sqrt()
