"""Domains and worlds, by the name of a shipped one or by the path of a file."""

import os
from collections.abc import Mapping
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any

from bt_llm.errors import InvalidInputError
from bt_llm.language.conditions.parser import parse_condition
from bt_llm.language.domains import Domain
from bt_llm.language.domains.domain_file import load_domain
from bt_llm.language.files.documents import Document
from bt_llm.language.names import unknown_name
from bt_llm.language.worlds import World
from bt_llm.language.worlds.world_file import open_world, read_world

Source = str | os.PathLike[str]
DEFAULT_WORLD = "kitchen"
_DEFAULT_DOMAIN = "household"
SIMULATORS = {"sim": DEFAULT_WORLD, "pyrobosim": DEFAULT_WORLD, "tabletop": "tabletop"}
_load_shipped_domain = cache(load_domain)


def default_world(robot: object) -> str:
    """Return a shipped simulator's world. Raise for other robots, whose surroundings differ."""
    if not (isinstance(robot, str) and robot in SIMULATORS):
        raise InvalidInputError(
            f"any robot but {', '.join(SIMULATORS)} needs --world, or in Python `world`, which "
            "says what is around it"
        )
    return SIMULATORS[robot]


def load_world(world: Source | Mapping[str, Any], domain: Source | None = None) -> World:
    """Load a world with its domain. `domain` overrules the one that the world names."""
    document = open_world(world if isinstance(world, Mapping) else find_file("world", world))
    file = domain_file(document) if domain is None else find_file("domain", domain)
    return read_world(document, load_domain_file(file))


def domain_file(world: Document) -> Path:
    """Return the path of the domain that a world file names."""
    with world.at("domain"):
        return find_file(
            "domain", world.data.get("domain", _DEFAULT_DOMAIN), Path(world.source).parent
        )


def load_domain_file(file: Path) -> Domain:
    """Load a domain file. A shipped one is read only once."""
    is_shipped = Path(__file__).parent.parent in file.parents
    return (_load_shipped_domain if is_shipped else load_domain)(file)


def with_requirements(world: World, requires: Mapping[str, str]) -> World:
    """Return the world with one more precondition on each skill that `requires` names."""
    skills = dict(world.domain.skills)
    for name, text in requires.items():
        if name not in skills:
            raise InvalidInputError(unknown_name("skill", name, skills))
        if not isinstance(text, str):
            raise InvalidInputError(
                f"the robot's `requires` takes one condition for {name}, as text"
            )
        condition = parse_condition(text, skills[name].params)
        world.domain.vocabulary({}).check(condition, skills[name].params)
        skills[name] = replace(skills[name], requires=(condition, *skills[name].requires))
    return replace(world, domain=replace(world.domain, skills=skills))


def find_file(kind: str, name: Source, folder: Path = Path()) -> Path:
    """Return the file of a "world" or "domain": a shipped one's name, or a path from `folder`."""
    if not isinstance(name, str | os.PathLike):
        raise InvalidInputError(f"a {kind} is given by its name or its file's path")
    shipped = {file.stem: file for file in sorted(Path(__file__).with_name(f"{kind}s").iterdir())}
    if name in shipped:
        return shipped[str(name)]
    path = folder / os.path.expanduser(name)
    for file in (str(path), f"{path}.yaml"):
        if os.path.exists(file) and not os.path.isdir(file):
            return Path(file)
    if Path(name).suffix or os.sep in str(name):
        raise InvalidInputError(f"{path}: there is no such file")
    raise InvalidInputError(f"{unknown_name(kind, str(name), shipped)} (or give a file's path)")
