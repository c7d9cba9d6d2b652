"""SAC-N (An et al., 2021): SAC on the log, made pessimistic by the minimum of many critics."""

from pydantic import PositiveInt
from pydantic.dataclasses import dataclass

from .sac import SAC


@dataclass(frozen=True, kw_only=True)
class SACN(SAC):
    M: PositiveInt = 10  # critics: the paper's N, which it raises to 500 on Hopper
    depth: PositiveInt = 3
