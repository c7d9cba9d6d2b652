"""d3rlpy's side of `viper-bench peers`. It runs in d3rlpy's environment, without viper-bench.

Each line of input is a request, as JSON, and gets one line of output.
"""

import json
import sys
import time
from typing import Any

import numpy as np

# d3rlpy logs to the standard output.
replies, sys.stdout = sys.stdout, sys.stderr

import d3rlpy  # noqa: E402  # pyright: ignore[reportMissingImports]

library: Any = d3rlpy


def build(name: str, ours: dict[str, Any], reward_scale: float) -> Any:
    """With our networks and batch size. Other settings agree by default, unless given here."""
    algos, optimizers = library.algos, library.optimizers
    layers = library.models.VectorEncoderFactory([ours["m"]] * ours["depth"])
    common = {"actor_encoder_factory": layers, "critic_encoder_factory": layers}
    common |= {"batch_size": ours["batch_size"]}
    if name == "td3-bc":
        return algos.TD3PlusBCConfig(**common).create()
    if name == "sac-n":
        return algos.SACConfig(**common, n_critics=ours["M"]).create()
    if name == "cql":  # a rate of 0 leaves out the Lagrange term
        return algos.CQLConfig(**common, alpha_learning_rate=0.0).create()
    if name == "bear":
        vae = library.models.VectorEncoderFactory([ours["vae_width"]] * 2)
        return algos.BEARConfig(**common, imitator_encoder_factory=vae, warmup_steps=0).create()
    cosine = optimizers.CosineAnnealingLRFactory(ours["steps"])
    return algos.IQLConfig(
        **common,
        value_encoder_factory=layers,
        actor_optim_factory=optimizers.AdamFactory(lr_scheduler_factory=cosine),
        reward_scaler=library.preprocessing.MultiplyRewardScaler(reward_scale),
    ).create()


def train(method: Any, data: Any, updates: int) -> dict[str, float]:
    """What `fit` does at each step, without its logging."""
    sampling, began = 0.0, time.perf_counter()
    for _ in range(updates):
        before = time.perf_counter()
        batch = data.sample_transition_batch(method.batch_size)
        sampling += time.perf_counter() - before
        method.update(batch)
    return {"seconds": (time.perf_counter() - began) / updates, "sampling": sampling / updates}


def actor(method: Any) -> dict[str, list[Any]]:
    """In order of the layers. IQL's log deviation plays no part in its actions."""
    weights = method.impl.policy.state_dict()
    return {
        "weights": [w.T.tolist() for name, w in weights.items() if name.endswith(".weight")],
        "biases": [b.tolist() for name, b in weights.items() if name.endswith(".bias")],
    }


def main() -> None:
    with np.load(sys.argv[1]) as file:
        data = library.dataset.MDPDataset(**file)
    method = None
    for line in sys.stdin:
        reply = {}
        match json.loads(line):
            case ["start", name, settings, reward_scale, seed]:
                library.seed(seed)
                method = build(name, settings, reward_scale)
                method.build_with_dataset(data)
            case ["train", updates]:
                reply = train(method, data, updates)
            case _:
                reply = actor(method)
        print(json.dumps(reply), file=replies, flush=True)


if __name__ == "__main__":
    main()
