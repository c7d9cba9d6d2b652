"""Train SAC online, keeping snapshots: the behaviour policies of the recipe/ tasks."""

import dataclasses
from collections.abc import Iterator

import numpy as np
import torch

from ..algorithms import denormals
from ..algorithms.actor_policy import ActorPolicy
from ..algorithms.replay import Log
from ..algorithms.sac import SAC
from ..envs.simulator import Simulator
from ..envs.transitions import Episode, Transitions

COPIES = 8  # environments that step together
UPDATES_PER_ROUND = 4  # after one step in each copy: a step costs far less than an update
RANDOM_STEPS = 10_000
BUFFER = 1_000_000
SETTINGS = SAC(m=128, learning_rate=1e-3, actor_learning_rate=5e-4)


def snapshots(simulator: Simulator, every: int, seed: int) -> Iterator[ActorPolicy]:
    """The actor after each `every` updates, without end. The action bounds must be -1 and 1."""
    S, A = simulator.state_size, simulator.action_size
    generator, rng = torch.Generator().manual_seed(seed), np.random.default_rng(seed)
    blank = Transitions.of([Episode(np.zeros((2, S)), np.zeros((1, A)), np.zeros(1), False)])
    log = Log(blank, SETTINGS.discount, generator)  # only its shapes count: the buffer is the data
    learner, buffer = SETTINGS.learner(log), torch.empty(BUFFER, log.table.shape[1])

    def actor() -> ActorPolicy:
        return dataclasses.replace(learner.actor_policy(), scale=np.ones(S, np.float32))

    envs = simulator.copies(COPIES)
    states = np.array([env.reset(seed=int(rng.integers(2**31)))[0] for env in envs])
    stored = updates = 0
    while True:
        policy, warm = actor(), stored >= RANDOM_STEPS
        actions = policy.sample(states, rng) if warm else rng.uniform(-1, 1, (COPIES, A))
        for env, state, action in zip(envs, states, actions, strict=True):
            following, reward, terminated, truncated, _ = env.step(action)
            step = state, action, float(reward), following, SETTINGS.discount * (not terminated)
            buffer.numpy()[stored % BUFFER] = np.hstack(step)
            state[:] = env.reset()[0] if terminated or truncated else following
            stored += 1
        for _ in range(UPDATES_PER_ROUND * warm):
            with denormals.flushed():
                learner.update(log.sample(SETTINGS.batch_size, buffer[:stored]), 0)
            updates += 1
            if updates % every == 0:
                yield actor()
