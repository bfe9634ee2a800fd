"""The topics that report facts and readings all the time."""

import math
import time
from collections import deque
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from rclpy.qos import DurabilityPolicy

from bt_llm import UnreachableError
from bt_llm.robot_api import Beliefs, ExpiringReport
from bt_llm_ros.bindings.file import Timeouts, TopicBinding
from bt_llm_ros.bindings.measures import Measure
from bt_llm_ros.client import diagnosis
from bt_llm_ros.client.reports import Reporter
from bt_llm_ros.client.transforms import NoTransform
from bt_llm_ros.link import Link
from bt_llm_ros.messages.reading import stamp_of

_MAX_WAITING = 1_000
_DISCOVERY_SECONDS, _NOTICE_SECONDS = 5, 60  # before the first notice of a transform, and the next
_TF_SECONDS = 1.0  # by which a transform may come later than a message that needs it


class _Message(NamedTuple):
    content: Any
    until: float  # when it is stale, by the robot's clock
    came_at: float  # by the wall's


class Topic:
    """A subscription that keeps its messages until the next tick reads them."""

    def __init__(self, link: Link, binding: TopicBinding) -> None:
        self.name = link.resolve(binding.name)
        self.binding = binding
        self.reported = 0  # fresh messages so far
        self._link = link
        self._fresh_until = -math.inf
        self._has_heard = False
        self._unit_error: str | None = None
        self._first_seen = math.inf  # when it was first known to have a publisher
        self._plain, self._spatial = binding.split_rules()
        self._waiting: deque[_Message] = deque(maxlen=_MAX_WAITING)
        # For poses, the latest message will do, but the transform for it may not have come yet.
        self._latest: _Message | None = None
        self._older: _Message | None = None
        self._quiet_until = time.monotonic() + _DISCOVERY_SECONDS
        self._no_transform: tuple[str, float] | None = None  # the last cause, and its time
        link.node.create_subscription(binding.type, binding.name, self._keep, binding.qos)

    @property
    def missing_transform(self) -> str | None:
        """Why its poses could not be put in the world's frame, if that was so a moment ago."""
        cause, when = self._no_transform or (None, -math.inf)
        return cause if time.monotonic() - when < 2 * _TF_SECONDS else None

    def why_not_ready(self) -> str | None:
        """Return why a run cannot rely on the topic yet, or None."""
        if self._fresh_until > self._link.clock.now():
            return None
        binding = self.binding
        if cause := diagnosis.no_publisher(self._link.node, self.name, binding.type, binding.qos):
            return cause
        self._first_seen = min(self._first_seen, time.monotonic())
        is_latched = self.binding.qos.durability == DurabilityPolicy.TRANSIENT_LOCAL
        if self.binding.stale_after == math.inf and not is_latched:  # it may speak only on a change
            return None
        if self._has_heard:
            return f"{self.name} has only stale messages; do the clocks and use_sim_time agree?"
        return f"{self.name} has given no message"

    def is_late(self, beliefs: Beliefs, timeouts: Timeouts, needed_since: float) -> bool:
        """Return whether a first message is worth waiting for, though it may speak only on changes.

        Until then, a default such as "no obstacle" would pass for what the sensor says.
        """
        measures = [each for rule in self.binding.rules for each in rule.measures]
        if self._has_heard or not measures:
            return False
        values = (
            (beliefs.reading if each.quantity else beliefs.value)(each.subject.fill({}))
            for each in measures
        )
        if None in values and time.monotonic() < needed_since + timeouts.discovery:
            return True
        return time.monotonic() < min(self._first_seen, needed_since) + timeouts.look

    def reports(self, reporter: Reporter, say: Callable[[str], None]) -> Iterator[ExpiringReport]:
        """Yield what the waiting messages say. Raises UnreachableError once a value was too large.

        That is for good: a battery that said 8 for 8% will later say 0.9, which would pass for 90%.
        """
        if self._unit_error:
            raise UnreachableError(self._unit_error)
        said: dict[str, bool | None] = {}  # the belief learns these only after the last message
        while self._waiting:
            message, until, _ = self._waiting.popleft()
            if until > self._link.clock.now():
                self.reported += not self._spatial
                yield from reporter.topic_reports(self._plain, message, until, said)
        if self._latest or self._older:
            yield from self._spatial_reports(reporter, say)

    def _spatial_reports(
        self, reporter: Reporter, say: Callable[[str], None]
    ) -> list[ExpiringReport]:
        """Read one message, since detections are matched to the things known by then."""
        for message in filter(None, (self._latest, self._older)):
            content, until, came_at = message
            try:
                is_fresh = until > self._link.clock.now()
                reports = (
                    list(reporter.topic_reports(self._spatial, content, until, {}))
                    if is_fresh
                    else []
                )
            except NoTransform as error:
                if message is self._older and time.monotonic() > came_at + _TF_SECONDS:
                    if time.monotonic() > self._quiet_until:
                        self._quiet_until = time.monotonic() + _NOTICE_SECONDS
                        say(f"The poses on {self.name} are not used, since {error}.")
                    self._no_transform, self._older = (str(error), time.monotonic()), None
                continue
            self.reported += is_fresh
            self._older, self._latest = None, None if message is self._latest else self._latest
            return reports
        if not self._older:
            self._older, self._latest = self._latest, None
        return []

    def _keep(self, message: Any) -> None:
        made = self._link.drained_at
        if stamp := stamp_of(message):
            made = min(self._link.clock.time_of(stamp), self._link.clock.now())
        self._has_heard, self._fresh_until = True, made + self.binding.stale_after
        kept = _Message(message, self._fresh_until, time.monotonic())
        if self._plain:
            self._waiting.append(kept)
        if self._spatial:
            self._latest = kept
        # Checked as it comes, since a message may go stale unread between two tasks.
        self._unit_error = self._unit_error or next(self._unit_errors(message), None)

    def _unit_errors(self, message: Any) -> Iterator[str]:
        for rule in self.binding.rules:
            for measure in rule.measures:
                if measure.exceeds_range(message) and rule.applies(message):
                    yield self._describe_excess(measure, message)

    def _describe_excess(self, measure: Measure, message: Any) -> str:
        if measure.fits_unscaled(message):
            remedy = (
                "If the sensor can give that much, widen the reading's range in the domain. If it "
                "is in the reading's unit already, it needs `scale: 1`. Put this in the bindings, "
                f"and start again: {self.binding.unscaled_bindings(measure)}"
            )
        else:
            remedy = (
                f"Correct its `scale` of {measure.scale:g} under topics.{self.binding.key} in the "
                "bindings, or the range in the domain, and start again"
            )
        excess = measure.describe_excess(message)
        return f"{self.name} gave {excess}, so the topic is no longer believed. {remedy}"
