"""What the runtime needs from any robot and from a clock. No method here may block.

execution/remote.py has what it needs besides from a robot that it reaches over a network.
"""

import time
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Protocol, runtime_checkable


@dataclass(frozen=True)
class Outcome:
    """How a skill ended."""

    code: str | None = None
    """None for success, else a failure code. A skill that stopped on request gives "cancelled"."""
    message: str = ""
    facts: Sequence[str] | None = None
    """What it observed, such as "at(milk, fridge)". None is no report; [] is an empty shelf."""


@runtime_checkable
class Activity(Protocol):
    """One call of a skill. It may keep a line of text about its progress in `feedback`."""

    def poll(self) -> Outcome | None:
        """Return None while it is under way, and an outcome once it has stopped moving."""

    def cancel(self) -> None:
        """Ask it to stop. Polling goes on until it has."""


@runtime_checkable
class Robot(Protocol):
    """A robot. The protocols below it are abilities that one may have besides."""

    def start(self, skill: str, args: Mapping[str, Any]) -> Activity:
        """Start a skill of the domain, and return at once."""

    def observe(self) -> Iterable[str]:
        """Return what the sensors say now, such as "not open(fridge)". Called on every tick."""


@runtime_checkable
class Simulated(Protocol):
    """A robot that, if `simulated`, needs no approval and starts where the world file says."""

    simulated: bool


@runtime_checkable
class HasTrueFacts(Protocol):
    """A simulator whose true state a result gives in place of the belief."""

    def true_facts(self) -> Iterable[str]:
        """Return every fact that is true."""


@runtime_checkable
class Listens(Protocol):
    """A simulator whose world follows what `Engine.tell` says."""

    simulated: bool

    def take_in(self, things: Mapping[str, tuple[str, ...]], facts: list[str]) -> None:
        """Add these things with their kinds, and make these facts true."""


@runtime_checkable
class HasRequirements(Protocol):
    """A robot that needs more for some skills than the domain says."""

    requires: Mapping[str, str]  # one more precondition for each skill that is named


@runtime_checkable
class HasAffordances(Protocol):
    """A robot with a value function for SayCan."""

    def affordances(self, calls: Sequence[tuple[str, Mapping[str, Any]]]) -> Iterable[float]:
        """Return the chance, from 0 to 1, that each call of a skill would succeed now."""


@runtime_checkable
class _HasClock(Protocol):
    clock: object


@runtime_checkable
class Clock(Protocol):
    """The time that deadlines go by. A simulator may have its own, as the attribute `clock`."""

    tick_period: float
    """The real seconds that a run rests between ticks."""

    def now(self) -> float:
        """Return the time in seconds."""

    def alarm(self, time: float) -> None:
        """Note that something is due then, so that a clock that jumps does not jump past it."""

    def idle(self, at_most: float) -> None:
        """Let a simulated clock jump to its next alarm, by `at_most` seconds. Others do nothing."""


class WallClock:
    """Real time, in seconds since the clock was made. It needs no alarms."""

    tick_period = 0.01

    def __init__(self) -> None:
        self._start = time.monotonic()

    def now(self) -> float:
        return time.monotonic() - self._start

    def alarm(self, time: float) -> None:
        pass

    def idle(self, at_most: float) -> None:
        pass


def is_simulated(robot: Robot) -> bool:
    """Return whether the robot says that it is a simulator."""
    return isinstance(robot, Simulated) and robot.simulated is True


def clock_of(robot: Robot) -> Clock:
    """Return the robot's own clock, or else the wall's. A user's `clock` may be anything else."""
    if isinstance(robot, _HasClock) and isinstance(robot.clock, Clock):
        return robot.clock
    return WallClock()
