"""A user's changes to an experiment, and the settings that each algorithm ends up with."""

import inspect
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ..envs.errors import InputError
from . import registry
from .choice import setting_names
from .experiment import Experiment, Settings, Sweep, validate


@dataclass(frozen=True, kw_only=True)
class Overrides:
    algorithms: Sequence[str] = ()
    K: Sequence[int] = ()
    settings: Settings = field(default_factory=Settings)
    task_settings: Settings = field(default_factory=Settings)
    seeds: int | None = None
    first_seed: int | None = None

    @classmethod
    def of(
        cls, settings: Settings, m: int | Sequence[int], M: int | Sequence[int], **others: Any
    ) -> Overrides:
        """m and M are settings with a shorter spelling."""
        sizes = {name: given for name, given in (("m", m), ("M", M)) if values(given)}
        if twice := sizes.keys() & settings.keys():
            raise InputError(f"{twice.pop()} is given both on its own and as a setting")
        return cls(settings=settings | sizes, **others)

    def note(self) -> str:
        """What a reader of the figure must be told."""
        changed = {"first seed": self.first_seed} if self.first_seed else {}
        changed |= {"K": list(self.K)} if self.K else {}
        changed |= self.settings | self.task_settings
        listed = [f"{key} = {', '.join(map(str, values(v)))}" for key, v in changed.items()]
        return f"Set by the user: {'; '.join(listed)}." if listed else ""


def values(setting: Any) -> list[Any]:
    several = isinstance(setting, list | tuple | range) or np.ndim(setting) > 0
    items = list(setting) if several else [setting]
    return [item.item() if isinstance(item, np.generic) else item for item in items]


def lists(settings: Settings) -> dict[str, list[Any]]:
    """The values of each setting, which must have some."""
    found = {name: values(given) for name, given in settings.items()}
    if empty := [name for name, options in found.items() if not options]:
        raise InputError(f"{empty[0]} has no values")
    return found


def apply(experiment: Experiment, changes: Overrides) -> Experiment:
    """The experiment with every setting moved into the tables of the algorithms that have it."""
    sweeps = list(experiment.sweeps.values())
    for sweep in sweeps:
        _check("algorithm", sweep.settings, sweep.algorithms)
    tables = [_algorithms(sweep, changes.algorithms) for sweep in sweeps]
    _check("algorithm", changes.settings, {source for table in tables for source in table})
    _check("task", changes.task_settings, {sweep.task for sweep in sweeps})
    for key, value in changes.settings.items():
        varying = [any(len(values(s.get(key))) > 1 for s in table.values()) for table in tables]
        for table in _targets(tables, varying if key in ("m", "M") else []):
            for source, settings in table.items():
                settings |= _only("algorithm", source, {key: value})
    documents = [
        sweep.model_dump()
        | {"settings": {}, "algorithms": table}
        | {"task_settings": sweep.task_settings | _only("task", sweep.task, changes.task_settings)}
        | {key: getattr(changes, key) for key in ("seeds", "first_seed") if _given(changes, key)}
        for sweep, table in zip(sweeps, tables, strict=True)
    ]
    for document in _targets(documents, [len(s.K) > 1 for s in sweeps]) if changes.K else []:
        document["K"] = list(changes.K)
    note = f"{experiment.note} {changes.note()}".strip()
    named = dict(zip(experiment.sweeps, documents, strict=True))
    return validate(experiment.model_dump() | {"note": note, "sweeps": named})


def _given(changes: Overrides, key: str) -> bool:
    return getattr(changes, key) is not None


def _targets(items: list[Any], varying: list[bool]) -> list[Any]:
    """K, m or M replaces the axis of the sweeps that vary it, and otherwise applies to all."""
    return [item for item, varies in zip(items, varying, strict=False) if varies] or items


def _algorithms(sweep: Sweep, chosen: Sequence[str]) -> dict[str, Settings]:
    """A list that names a built-in method replaces the sweep's own. Any other list joins it."""
    replaces = any(registry.is_built_in("algorithm", source) for source in chosen)
    tables: dict[str, Settings] = {}
    for source in chosen if replaces else [*sweep.algorithms, *chosen]:
        shared = _only("algorithm", source, sweep.settings)
        if source not in sweep.algorithms:
            # A user's own `steps` need not mean what the figure's does.
            shared = {k: v for k, v in shared.items() if k in ("m", "M") or _is_ours(source, k)}
        tables[source] = shared | sweep.algorithms.get(source, {})
    return tables


def _is_ours(source: str, name: str) -> bool:
    lineage = registry.load("algorithm", source).__mro__
    owner = next(cls for cls in lineage if name in inspect.get_annotations(cls))
    return owner.__module__.startswith("viper_bench.")


def _only(kind: registry.Kind, source: str, settings: Settings) -> Settings:
    known = setting_names(kind, source)
    return {key: value for key, value in settings.items() if key in known}


def _check(kind: registry.Kind, settings: Settings, sources: Iterable[str]) -> None:
    known = sorted({name for source in sources for name in setting_names(kind, source)})
    if stray := [key for key in settings if key not in known]:
        raise registry.unknown(f"{kind} setting", stray[0], known)
