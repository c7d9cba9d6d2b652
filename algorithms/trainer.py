"""The one trainer behind every neural method on finite actions."""

import copy
import time

import numpy as np
import torch
from torch import Tensor

from ..envs.data import Spec
from . import denormals
from .batches import Batch, batches
from .blocks import BlockProducts, block_products
from .ensemble import Ensemble, as_floats
from .group import Group, group_size
from .induction import Regression
from .networks import Network, Weights
from .recipe import Recipe


class Trainer:
    """Fits `members` networks to y + xi. Member i is the same whatever their number.

    With `round_size`, a later `fit` on a longer log goes on from the last whole round.
    """

    def __init__(
        self, recipe: Recipe, sigma: float, ridge: float, members: int, spec: Spec, seed: int
    ) -> None:
        self.recipe, self.sigma, self.ridge = recipe, sigma, ridge
        self.members, self.seed, self.network = members, seed, recipe.build(spec)
        self.seconds = 0.0
        self._groups: list[Group] = []
        self._rounds_done = 0
        self._latest: tuple[int, Ensemble] | None = None

    def fit(self, problem: Regression) -> Ensemble:
        samples = len(problem.y)
        if self._latest is None or self._latest[0] != samples:
            began = time.perf_counter()
            with torch.inference_mode(), denormals.flushed():
                self._latest = samples, self._train(problem)
            if self.network.device.type != "cpu":
                torch.accelerator.synchronize(self.network.device)
            self.seconds += time.perf_counter() - began
        return self._latest[1]

    def _train(self, problem: Regression) -> Ensemble:
        rounds = self.recipe.rounds(len(problem.y))
        # A round short of `round_size` is no part of a longer log's training: take it on a copy.
        whole = len(problem.y) // self.recipe.round_size if self.recipe.round_size else 0
        if not 0 < self._rounds_done <= whole:
            self._groups, self._rounds_done = self._start(problem.step), 0
        x = as_floats(problem.x, self.network.device)
        trained: list[Weights] = []
        for group in self._groups:
            for index in range(self._rounds_done, len(rounds)):
                if index == whole > 0:
                    group = copy.deepcopy(group)
                self._round(group, problem, x, index, *rounds[index])
            trained.append(group.weights)
        self._rounds_done = whole
        return Ensemble(self.network, [torch.cat(parts) for parts in zip(*trained, strict=True)])

    def _start(self, step: int) -> list[Group]:
        size = group_size(self.network, self.members, self.recipe.batch_size)
        parts = np.array_split(np.arange(self.members), -(-self.members // size))
        return [self._new_group(part.tolist(), step) for part in parts]

    def _new_group(self, members: list[int], step: int) -> Group:
        net, rngs = self.network, [self._rng(step, i, 0) for i in members]
        starts = [net.initial(rng, self._rng(step)) for rng in rngs]
        weights = [as_floats(np.stack(layer), net.device) for layer in zip(*starts, strict=True)]
        anchors = [w.clone() for w in weights] if self.recipe.regularizer else []
        if self.recipe.regularizer == "perturbed":
            for anchor in anchors:
                zeta = np.stack([rng.normal(size=anchor.shape[1:]) for rng in rngs])
                anchor.sub_(as_floats(zeta * self.sigma / self.ridge**0.5, net.device))
        return Group(members, weights, anchors)

    def _round(
        self, group: Group, problem: Regression, x: Tensor, index: int, seen: int, steps: int
    ) -> None:
        recipe, net = self.recipe, self.network
        rngs = [self._rng(problem.step, i, 1 + index) for i in group.members]
        targets = problem.y[:seen] + np.stack([rng.normal(0, self.sigma, seen) for rng in rngs])
        products = block_products(net, len(rngs), recipe.batch_size or seen)
        update = group.adam if recipe.optimizer == "adam" else group.descend
        drawn = batches(recipe, net, problem.block[:seen], targets, rngs, steps)
        for batch, learning_rate in zip(drawn, recipe.learning_rates(steps), strict=True):
            grads = gradients(net, group.weights, products, x, batch)
            for grad, weight, anchor in zip(grads, group.weights, group.anchors, strict=False):
                grad.add_((weight - anchor).mul_(2 * self.ridge / seen))
            update(grads, learning_rate, recipe.weight_decay)

    def _rng(self, *path: int) -> np.random.Generator:
        return np.random.default_rng(np.random.SeedSequence(self.seed, spawn_key=path))


def gradients(
    network: Network, weights: Weights, products: BlockProducts, x: Tensor, batch: Batch
) -> list[Tensor]:
    """Of each member's mean squared error on its batch, in the order of `weights`."""
    M, _, size = batch.y.shape
    x = x.index_select(0, batch.rows).view(M, size, -1)
    first = products.forward(weights[0], x, batch.placement)
    f, hidden = network.forward(weights, first, batch.dropout)
    gain = batch.dropout.gain if batch.dropout else 1.0
    factors = network.backward(weights, hidden, f.sub_(batch.y).mul_(2 / size), gain)
    grads = [products.gradient(x, batch.placement, factors.first)]
    if network.biased:
        grads.append(factors.first.sum(1, keepdim=True))
    for inputs, deltas in factors.dense:
        grads += [torch.bmm(deltas.mT, inputs), deltas.sum(1, keepdim=True)]
    return grads
