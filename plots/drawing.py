"""What each kind of plot makes of a table."""

from collections.abc import Mapping
from typing import NamedTuple

from .sheet import Sheet


class Drawing(NamedTuple):
    figures: dict[str, Sheet]  # by the suffix of the file name
    summary: str  # for the terminal
    texts: Mapping[str, str] = {}  # other files, by extension
