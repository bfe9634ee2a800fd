"""All that the runtime needs from a robot and from a clock. No method may block."""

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


class Activity(Protocol):
    """One call of a skill."""

    def poll(self) -> Outcome | None:
        """None while it is under way. An outcome says that it has stopped moving."""

    def cancel(self) -> None:
        """Ask it to stop. Polling goes on until it has."""


class Robot(Protocol):
    def start(self, skill: str, args: Mapping[str, Any]) -> Activity: ...

    def observe(self) -> Iterable[str]:
        """What the sensors have to report now, such as "not open(fridge)". Called every tick."""


@runtime_checkable
class Clock(Protocol):
    tick_period: float
    """The real seconds that a run rests between ticks."""

    def now(self) -> float: ...

    def alarm(self, time: float) -> None:
        """Something is due then, so a clock that jumps must not jump past it."""

    def idle(self, at_most: float) -> None:
        """Nothing will happen until time passes. A simulated clock jumps to its next alarm, or
        ahead by `at_most` seconds if that is sooner."""


class WallClock:
    tick_period = 0.01

    def __init__(self) -> None:
        self._start = time.monotonic()

    def now(self) -> float:
        return time.monotonic() - self._start

    def alarm(self, time: float) -> None:
        pass

    def idle(self, at_most: float) -> None:
        pass


def clock_of(robot: object) -> Clock:
    """Our simulators and the ROS bridge bring one. A user's `clock` may be anything else."""
    clock = getattr(robot, "clock", None)
    return clock if isinstance(clock, Clock) else WallClock()
