"""Domains and worlds, by the name of a shipped one or by the path of a file."""

import os
from pathlib import Path

from bt_llm.errors import InvalidInputError
from bt_llm.language.domain_file import load_domain
from bt_llm.language.names import no_such
from bt_llm.language.worlds import World, open_world, read_world

Source = str | os.PathLike[str]
DEFAULT_WORLD = "kitchen"
_DEFAULT_DOMAIN = "household"


def load_world(world: Source, domain: Source | None = None) -> World:
    """`domain` overrules the one that the world names."""
    path = find("world", world)
    document = open_world(path)
    if domain is None:
        with document.at("domain"):
            domain = find("domain", document.data.get("domain", _DEFAULT_DOMAIN), path.parent)
    return read_world(document, load_domain(find("domain", domain)))


def find(kind: str, name: Source, folder: Path = Path()) -> Path:
    shipped = {file.stem: file for file in sorted(Path(__file__).with_name(f"{kind}s").iterdir())}
    if name in shipped:
        return shipped[str(name)]
    path = folder / os.path.expanduser(name)
    for file in (str(path), f"{path}.yaml"):
        if os.path.exists(file) and not os.path.isdir(file):
            return Path(file)
    if Path(name).suffix or os.sep in str(name):
        raise InvalidInputError(f"{path}: there is no such file")
    raise InvalidInputError(f"{no_such(kind, str(name), shipped)} (or give a file's path)")
