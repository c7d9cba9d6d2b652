"""`viper-bench bench`: our speed beside plain PyTorch and the arithmetic limit, in one run."""

from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import torch

from ..algorithms.ensemble import as_floats
from ..algorithms.induction import Regression
from ..algorithms.neural_viper import NeuralVIPeR
from ..algorithms.neuralcb import NeuraLCB
from ..envs.synthetic import Quadratic
from . import devices, plain, store
from .run import Row
from .stopwatch import time_calls
from .workers import workers

Call = Callable[[], object]


class Shape(NamedTuple):
    name: str
    M: int = 20
    m: int = 64
    dim: int = 16
    actions: int = 10
    K: int = 1000
    steps: int = 250


# Time depends on shapes and not on values, so "MNIST" needs no images.
FIGURE3 = [Shape("synthetic", steps=500), Shape("MNIST's shape", M=10, dim=784, steps=500)]
OTHERS = [
    Shape("one member", M=1),
    Shape("M x 10", M=200, steps=50),
    Shape("K x 10", K=49_000),
    Shape("narrow", M=1, m=16, dim=5, actions=2),
    Shape("odd width", M=7, m=100, dim=37, actions=7, steps=100),
    Shape("wide", M=3, m=512, actions=2, steps=30),
    Shape("many actions", M=5, m=32, dim=5, actions=100, steps=100),
    Shape("long input", M=2, m=16, dim=3000, actions=2, steps=50),
    Shape("wide, long input", M=1, m=512, dim=3000, actions=2, steps=15),
    Shape("long input, many actions", M=1, m=32, dim=3000, actions=100, K=200, steps=5),
]


def run(out: Path, device: str, every_shape: bool) -> Path:
    devices.check(device)
    out.mkdir(parents=True, exist_ok=True)
    with workers(1) as worker:
        rows = worker.submit(measure, FIGURE3 + OTHERS * every_shape, device).result()
    store.write(out / "bench.parquet", rows)
    return out / "bench.parquet"


def measure(shapes: list[Shape], device: str) -> list[Row]:
    rows = [member_step(shape, device) for shape in shapes] + [neuralcb(device)]
    common = {"status": "ok", "plot": "bench", "threads": torch.get_num_threads()}
    return [row | common | {"device": devices.model(device)} for row in rows]


def member_step(shape: Shape, device: str) -> Row:
    """Both sides build their networks and take `steps` steps in each timed call."""
    name, M, m, dim, actions, K, steps = shape
    problem = _problem(Quadratic(dim=dim, actions=actions), K)
    phi, y = _dense(problem, device), as_floats(problem.y, torch.device(device))
    method = NeuralVIPeR(M=M, m=m, steps=steps, device=device)
    square = torch.randn(512, 512, device=device)
    seconds = _medians(
        device,
        ours=lambda: method.start(problem.spec, 0).fit(problem),
        plain=lambda: plain.train(phi, y, m, steps),
        product=lambda: square @ square,
    )
    # Forward, weight gradient and, past the first layer, input gradient, on non-zero inputs only.
    multiply_adds = 64 * (2 * dim * m + 3 * m * m + 3 * m)
    return {
        "case": f"member-step, {name}",
        "shape": f"M={M} m={m} d={dim} A={actions} K={K}",
        "seconds": seconds["ours"] / (M * steps),
        "plain_seconds": seconds["plain"] / steps,
        "limit_seconds": seconds["product"] * multiply_adds / 512**3,
    }


def neuralcb(device: str, m: int = 16, K: int = 500) -> Row:
    """From a trained network: build the covariance, then choose actions for 1,000 contexts."""
    task, method = Quadratic(), NeuraLCB(m=m, device=device)
    problem, data, states = _problem(task, K), task.log(K, 0), task.test_states(0)
    trained = method.start(task.spec, 0)
    trained.fit(problem)
    phi = _dense(problem, device)
    model = plain.train(phi, as_floats(problem.y, phi.device), m, method.steps)
    x = as_floats(states, phi.device)
    blocks = [torch.full((len(x),), a, device=device) for a in range(task.actions)]

    def explicit() -> object:
        inverse = plain.rank_one_inverse(plain.gradients(model, phi) / m**0.5, method.ridge)
        bounds: list[torch.Tensor] = []
        for block in blocks:
            inputs = plain.dense_inputs(x, block, task.actions)
            widths = plain.widths(plain.gradients(model, inputs) / m**0.5, inverse)
            bounds.append(model(inputs)[:, 0].detach() - method.beta * widths)
        return torch.stack(bounds).argmax(0)

    seconds = _medians(
        device, ours=lambda: method.fit(data, 0, trained).act(states), plain=explicit
    )
    return {
        "case": "NeuraLCB, covariance and 1,000 contexts",
        "shape": f"m={m} d={task.dim} A={task.actions} K={K}",
        "seconds": seconds["ours"],
        "plain_seconds": seconds["plain"],
    }


def _problem(task: Quadratic, K: int) -> Regression:
    data = task.log(K, 0)
    return Regression(data.spec, data.states[:, 0], data.actions[:, 0], data.rewards[:, 0], 0, 0)


def _dense(problem: Regression, device: str) -> torch.Tensor:
    x, block = (torch.tensor(array, device=device) for array in (problem.x, problem.block))
    return plain.dense_inputs(x, block, problem.spec.blocks)


def _medians(device: str, **calls: Call) -> dict[str, float]:
    return {name: timing.median for name, timing in time_calls(calls, 0.5, device).items()}
