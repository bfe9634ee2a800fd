"""The data types of a world, which is one scene for a domain.

`world_file` reads a world's file, and `reports` what a robot's sensors say during a run.
`maps` has the ways between its places.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from bt_llm.language.conditions import Condition
from bt_llm.language.conditions.facts import Fact, Reading
from bt_llm.language.domains import Domain, Naming, Things
from bt_llm.language.worlds.maps import Map

Values = Mapping[Fact, bool]


@dataclass(frozen=True)
class SkillFault:
    """A failure that the simulator injects into a skill."""

    skill: str
    code: str
    args: Mapping[str, Any]  # only calls with these arguments match
    call: int | None  # if given, only the matching call with this number fails
    chance: float


@dataclass(frozen=True)
class Change:
    """Facts that change by themselves, after some actions have ended or at a time."""

    values: Values
    after: int  # actions
    time: float
    seen: bool  # the robot notices the change
    when: Condition
    every: float  # it recurs after so many seconds, if above 0
    additions: Mapping[Reading, float]  # the amounts to add to readings


@dataclass(frozen=True)
class World:
    """What the robot knows at first and, from `hidden_things` on, what only a simulator knows."""

    domain: Domain
    things: Things
    namings: Mapping[str, Naming]  # of those things that have one
    facts: Values
    unknown: frozenset[Fact]
    uncounted: frozenset[str]  # the kinds of which there may be more than `things` lists
    map: Map | None
    hidden_things: Things
    hidden: Values
    faults: tuple[SkillFault, ...]
    changes: tuple[Change, ...]
