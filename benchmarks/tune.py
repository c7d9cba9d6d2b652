"""Search each method's settings with one budget, on seeds and contexts that are never reported."""

import copy
import math
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pandas as pd
import tomlkit

from ..envs.errors import InputError
from ..envs.files import replacing
from ..envs.task import stream
from ..plots.tune import ranked, trial_name
from . import registry
from .choice import defaults, setting_names
from .experiment import Declaration, Experiment, Settings, Sweep
from .overrides import lists

FIRST_SEED = 1000
MAX_TRIALS = 10_000


def search(spaces: Experiment, reported: Experiment, trials: int) -> Experiment:
    """A sweep for each trial. Each list of settings in `spaces` is searched, and not swept."""
    if trials > MAX_TRIALS:
        raise InputError(f"the limit is {MAX_TRIALS:,} trials")
    last = max(sweep.first_seed + sweep.seeds for sweep in reported.sweeps.values())
    sweeps = {}
    for name, sweep in spaces.sweeps.items():
        first = max(FIRST_SEED, last, sweep.first_seed)
        held_out = {"validation": True} if "validation" in setting_names("task", sweep.task) else {}
        drawn = {source: candidates(space, trials) for source, space in sweep.algorithms.items()}
        for trial in range(max(map(len, drawn.values()))):
            algorithms = {source: some[trial] for source, some in drawn.items() if some[trial:]}
            changes = {"first_seed": first, "task_settings": sweep.task_settings | held_out}
            sweeps[trial_name(name, trial)] = sweep.model_copy(
                update=changes | {"algorithms": algorithms}
            )
    if len(sweeps) == len(spaces.sweeps) and trials > 1:
        raise InputError("there is nothing to search: give a setting several values")
    changes = {"name": f"{spaces.name}-search", "plot": "tune", "sweeps": sweeps}
    return spaces.model_copy(update=changes)


def candidates(space: Settings, trials: int) -> list[Settings]:
    """Distinct combinations: `trials` of them, or all where there are fewer.

    Methods that share a setting and its values try them in the same order, which pairs the search.
    """
    options = {name: list(dict.fromkeys(given)) for name, given in lists(space).items()}
    wanted = min(trials, math.prod(map(len, options.values())))
    draws, found = [_in_rounds(*item) for item in options.items()], dict[tuple[Any, ...], None]()
    while len(found) < wanted:
        found[tuple(map(next, draws))] = None
    return [dict(zip(options, combination, strict=True)) for combination in found]


def write_winners(
    declaration: Declaration, spaces: Experiment, frame: pd.DataFrame, trials: int, out: Path
) -> Path:
    """A copy of the experiment, whose preset `tuned` holds each method's best trial."""
    document: Any = copy.deepcopy(declaration.document)
    tuned = _table(document, "presets", "tuned")
    tuned.setdefault("note", "Preset tuned: each method's best trial, found on other seeds.")
    best = ranked(frame).drop_duplicates(["sweep", "algorithm"]).set_index(["sweep", "algorithm"])
    for name, space in spaces.sweeps.items():
        sweep = _table(tuned, "sweeps", name)
        if name not in declaration.resolve().sweeps:
            kept = {"task", "stand_in", "K", "algorithms"}
            sweep.update(space.model_dump(include=kept, exclude_none=True))
        under = Declaration(declaration.name, document).resolve("tuned").sweeps[name]
        if space.task_settings:
            sweep["task_settings"] = space.task_settings
        table = _table(sweep, "algorithms")
        for source in [s for s in under.algorithms if s not in space.algorithms and s not in table]:
            table[source] = False  # it was not tuned
        for source, ranges in space.algorithms.items():
            winner: Any = best.loc[name, registry.row_name("algorithm", source)]
            if math.isinf(winner["loss"]):
                raise InputError(f"every trial of {source} on {name} failed")
            table[source] = _exactly(source, candidates(ranges, trials)[winner["trial"]], under)
    for name in declaration.resolve().sweeps.keys() - spaces.sweeps.keys():
        _table(tuned, "sweeps").setdefault(name, False)
    path = out / f"{declaration.name}-tuned.toml"
    with replacing(path) as file:
        file.write(tomlkit.dumps(document).encode())
    return path


def _exactly(source: str, settings: Settings, under: Sweep) -> Any:
    """A preset lies over the default, so put back what that sets and the trial did not."""
    laid = under.settings | under.algorithms.get(source, {})
    reset = {key: value for key, value in defaults("algorithm", source).items() if key in laid}
    line = tomlkit.inline_table()
    line.update({key: "none" if v is None else v for key, v in (reset | settings).items()})
    return line


def _in_rounds(name: str, options: list[Any]) -> Iterator[Any]:
    """Every value once, in a seeded order, and then again: few trials still cover them all."""
    rng = stream(0, name)
    while True:
        yield from (options[index] for index in rng.permutation(len(options)))


def _table(parent: Any, *path: str) -> Any:
    for key in path:
        parent = parent.setdefault(key, tomlkit.table())
    return parent
