"""The last value of each reading, and when it or a reported fact goes stale."""

import math
from collections.abc import Mapping
from typing import TypeVar

from bt_llm.language.conditions.facts import Comparison, Fact, Reading
from bt_llm.language.conditions.readings import Quantity, Value
from bt_llm.runtime.robot import Clock

P = TypeVar("P", bound="ExpiringReport")


class ExpiringReport(str):
    """A report that is stale from a time on the robot's clock, whatever the domain allows."""

    until: float

    def __new__(cls: type[P], text: str, until: float) -> P:
        report = super().__new__(cls, text)
        report.until = until
        return report


class Retraction(ExpiringReport):
    """A report that makes a fact unknown: it repeats what is believed, and is stale at once."""

    @classmethod
    def of(cls, fact: object, believed: bool) -> "Retraction":
        """Return the retraction of a fact that is believed to have this value."""
        return cls(str(fact) if believed else f"not {fact}", -math.inf)


class Freshness:
    """Keeps the time at which each reading, and each fact of an expiring report, goes stale."""

    def __init__(self, quantities: Mapping[str, Quantity], clock: Clock) -> None:
        self.last: dict[Reading, Value] = {}  # stale ones too, but none that was made wrong
        self._quantities = quantities
        self._clock = clock
        self._expiry: dict[Fact, float] = {}
        self._alarm = math.inf  # one at a time, since a live reading is renewed on every tick

    def note(self, fact: Fact, until: float = math.inf) -> None:
        """Record that a fact or a reading was just reported, and holds at most `until` then."""
        if isinstance(fact, Comparison) and fact.given is not None:
            self.last[fact.left] = fact.given
            fact = fact.left
            until = min(until, self._clock.now() + self._quantities[fact.predicate].stale_after)
        elif isinstance(fact, Reading):
            self.last.pop(fact, None)
        if until == math.inf:
            self._expiry.pop(fact, None)
        else:
            self._expiry[fact] = until
            self._wake_by(until)

    @property
    def expiring(self) -> frozenset[Fact]:
        """The facts and readings that will go stale."""
        return frozenset(self._expiry)

    def is_retracted(self, fact: Fact) -> bool:
        """Return whether the fact's last report is a retraction, which is no evidence."""
        return self._expiry.get(fact) == -math.inf

    def expire(self) -> frozenset[Fact]:
        """Return the facts that have gone stale since the last call."""
        now = self._clock.now()
        stale = frozenset(fact for fact, until in self._expiry.items() if until <= now)
        for fact in stale:
            del self._expiry[fact]
        if self._alarm <= now:
            self._alarm = math.inf
            self._wake_by(min(self._expiry.values(), default=math.inf))
        return stale

    def _wake_by(self, time: float) -> None:
        if time < self._alarm:
            self._alarm = time
            self._clock.alarm(time)
