"""A trained actor as plain arrays: it acts without torch, and is saved without pickle."""

import zipfile
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ..envs.data import Floats
from ..envs.errors import InputError
from ..envs.files import replacing

FORMAT_VERSION = 1
LOG_STD_RANGE = -20.0, 2.0


@dataclass(frozen=True)
class ActorPolicy:
    """ReLU layers on (s - shift) / scale. The last gives a mean, then any log deviation."""

    weights: list[Floats]  # [in, out]
    biases: list[Floats]
    shift: Floats
    scale: Floats
    action_size: int

    def act(self, states: Floats, /) -> Floats:
        return np.tanh(self._outputs(states)[:, : self.action_size])

    def sample(self, states: Floats, rng: np.random.Generator) -> Floats:
        mean, log_std = np.split(self._outputs(states), [self.action_size], 1)
        return np.tanh(rng.normal(mean, np.exp(log_std.clip(*LOG_STD_RANGE))))

    def save(self, path: str | Path) -> None:
        arrays = {f"weight{i}": weight for i, weight in enumerate(self.weights)}
        arrays |= {f"bias{i}": bias for i, bias in enumerate(self.biases)}
        sizes = {
            "version": FORMAT_VERSION,
            "layers": len(self.weights),
            "actions": self.action_size,
        }
        with replacing(Path(path)) as file:
            np.savez(
                file, allow_pickle=False, shift=self.shift, scale=self.scale, **arrays, **sizes
            )

    @classmethod
    def load(cls, path: str | Path) -> "ActorPolicy":
        try:
            with Path(path).open("rb") as stream, np.load(stream, allow_pickle=False) as file:
                if file["version"] > FORMAT_VERSION:
                    raise InputError(f"{path} is from a later release: upgrade viper-bench")
                layers = range(file["layers"])
                weights, biases = ([file[f"{n}{i}"] for i in layers] for n in ("weight", "bias"))
                return cls(weights, biases, file["shift"], file["scale"], int(file["actions"]))
        except InputError:
            raise
        except (KeyError, ValueError, TypeError, EOFError, zipfile.BadZipFile) as error:
            raise InputError(f"{path} is damaged, or is not a saved policy") from error

    def _outputs(self, states: Floats) -> Floats:
        h = (np.asarray(states, np.float32) - self.shift) / self.scale
        for weight, bias in zip(self.weights[:-1], self.biases, strict=False):
            h = np.maximum(h @ weight + bias, 0)
        return h @ self.weights[-1] + self.biases[-1]
