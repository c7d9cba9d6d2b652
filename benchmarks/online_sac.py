"""Train SAC online, keeping snapshots: the behaviour policies of the recipe/ tasks."""

from collections.abc import Iterator

import numpy as np
import torch

from ..algorithms import denormals
from ..algorithms.actor_critic import Batch
from ..algorithms.actor_policy import ActorPolicy
from ..algorithms.sac import SAC
from ..envs.simulator import Simulator
from ..envs.transitions import ControlSpec

COPIES = 8  # environments that step together
UPDATES_PER_ROUND = 4  # after one step in each copy: a step costs far less than an update
RANDOM_STEPS = 10_000
BUFFER = 1_000_000
SETTINGS = SAC(m=128, learning_rate=1e-3, actor_learning_rate=5e-4)


def snapshots(simulator: Simulator, every: int, seed: int) -> Iterator[ActorPolicy]:
    """The actor after each `every` updates, without end. The action bounds must be -1 and 1."""
    S, A = simulator.state_size, simulator.action_size
    generator, rng = torch.Generator().manual_seed(seed), np.random.default_rng(seed)
    learner = SETTINGS.learner(ControlSpec(S, A), generator)
    unscaled = np.zeros(S, np.float32), np.ones(S, np.float32)
    columns = [torch.empty(BUFFER, *shape) for shape in ((S,), (A,), (), (S,), ())]
    buffer = [column.numpy() for column in columns]
    envs = simulator.copies(COPIES)
    states = np.array([env.reset(seed=int(rng.integers(2**31)))[0] for env in envs])
    stored = updates = 0
    while True:
        policy, warm = learner.policy(*unscaled, A), stored >= RANDOM_STEPS
        actions = policy.sample(states, rng) if warm else rng.uniform(-1, 1, (COPIES, A))
        for env, state, action in zip(envs, states, actions, strict=True):
            following, reward, terminated, truncated, _ = env.step(action)
            step = state, action, reward, following, SETTINGS.discount * (not terminated)
            for column, value in zip(buffer, step, strict=True):
                column[stored % BUFFER] = value
            state[:] = env.reset()[0] if terminated or truncated else following
            stored += 1
        for _ in range(UPDATES_PER_ROUND * warm):
            rows = torch.randint(min(stored, BUFFER), (SETTINGS.batch_size,), generator=generator)
            with denormals.flushed():
                learner.update(Batch(rows, *(c.index_select(0, rows) for c in columns)), updates)
            updates += 1
            if updates % every == 0:
                yield learner.policy(*unscaled, A)
