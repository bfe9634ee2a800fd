"""What an import gives."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple


class Imported(NamedTuple):
    """The files to write, with what their user should know."""

    files: Mapping[str, str]  # each text, by its path in the folder
    notes: Sequence[str] = ()  # what was assumed, or behaves otherwise here
    left_out: Mapping[str, Sequence[str]] = {}  # each tree that was not converted, with its lacks
