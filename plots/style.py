"""One look for every figure: a fixed colour and marker for each method."""

import zlib
from collections.abc import Generator, Iterable, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, NamedTuple

import seaborn as sns

DASHES: list[Any] = [
    "-",
    (0, (4, 1.5)),
    (0, (1, 1)),
    (0, (5, 1.5, 1, 1.5)),
    (0, (8, 2, 1, 2, 1, 2)),
]

RC: dict[Any, Any] = {
    **sns.axes_style("ticks"),
    "font.family": "DejaVu Sans",
    "font.size": 7,
    "axes.titlesize": 7.5,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.grid": True,
    "grid.color": "0.92",
    "grid.linewidth": 0.5,
    "lines.linewidth": 1.1,
    "lines.markersize": 3.2,
    "legend.columnspacing": 1,
    "legend.frameon": False,
    "legend.handlelength": 3.5,  # long enough to show a dash pattern
    "pdf.fonttype": 42,  # venues refuse the default, Type 3
    "savefig.dpi": 220,
    "text.parse_math": False,  # a $ in a user's name is a dollar sign
}


class Look(NamedTuple):
    label: str
    color: str
    marker: str


# The palette of Okabe and Ito, which readers with any colour vision can tell apart.
LOOKS = {
    "lin-greedy": Look("LinGreedy", "#999999", ">"),
    "linlcb": Look("LinLCB", "#56B4E9", "s"),
    "lin-viper": Look("Lin-VIPeR", "#E69F00", "D"),
    "neural-greedy": Look("NeuralGreedy", "#009E73", "^"),
    "neuralcb": Look("NeuraLCB", "#0072B2", "v"),
    "neuralcb-diag": Look("NeuraLCB (diag)", "#CC79A7", "x"),
    "neural-viper": Look("Neural-VIPeR", "#D55E00", "o"),
    "neural-ensemble": Look("Neural ensemble", "#000000", "*"),
    "bc": Look("BC", "#999999", "x"),
    "td3-bc": Look("TD3-BC", "#0072B2", "s"),
    "bear": Look("BEAR", "#56B4E9", "^"),
    "uwac": Look("UWAC", "#009E73", "v"),
    "cql": Look("CQL", "#E69F00", "D"),
    "mopo": Look("MOPO", "#CC79A7", ">"),
    "pbrl": Look("PBRL", "#000000", "*"),
    "sac-n": Look("SAC-N", "#661100", "X"),
    "iql": Look("IQL", "#44AA99", "+"),
    "viper": Look("VIPeR", "#D55E00", "o"),
}
# For users' methods, with colours from Paul Tol's muted palette.
OTHERS = list(zip(["#332288", "#882255", "#117733", "#999933", "#AA4499"], "<dpPh", strict=True))

_together = ContextVar[Sequence[str]]("together", default=())


@contextmanager
def together(algorithms: Iterable[str]) -> Generator[None]:
    """Inside, these methods get different looks, while there are enough."""
    token = _together.set(sorted(set(algorithms) - LOOKS.keys()))
    try:
        yield
    finally:
        _together.reset(token)


def look(algorithm: str) -> Look:
    """A user's method gets its look from its name, or the next one that is free."""
    if algorithm in LOOKS:
        return LOOKS[algorithm]
    taken = list[int]()
    for name in [*(other for other in _together.get() if other < algorithm), algorithm]:
        places = [(zlib.crc32(name.encode()) + i) % len(OTHERS) for i in range(len(OTHERS))]
        taken.append(min(places, key=taken.count))
    return Look(algorithm, *OTHERS[taken[-1]])
