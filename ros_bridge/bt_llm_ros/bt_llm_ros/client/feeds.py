"""The topics that report facts and readings all the time."""

import math
from collections import deque
from collections.abc import Iterator
from typing import Any

from rclpy.qos import DurabilityPolicy

from bt_llm.runtime.freshness import Perishable
from bt_llm_ros.bindings.file import TopicBinding
from bt_llm_ros.client.reports import Reporter, stamp_of
from bt_llm_ros.link import Link

_MAX_WAITING = 1_000


class Feed:
    def __init__(self, link: Link, binding: TopicBinding) -> None:
        self.name = link.resolve(binding.name)
        self.binding = binding
        self.reported = 0  # fresh messages so far
        self._link = link
        self._fresh_until = -math.inf
        self._has_heard = False
        # Detections are matched to the things known by then, so an older frame would add doubles.
        is_camera = any(rule.detections for rule in binding.rules)
        self._waiting: deque[tuple[Any, float]] = deque(maxlen=1 if is_camera else _MAX_WAITING)
        link.node.create_subscription(binding.type, binding.name, self._keep, binding.qos)

    def complaint(self) -> str | None:
        """Why a run cannot rely on it yet."""
        if self._fresh_until > self._link.clock.now():
            return None
        if not self._link.node.count_publishers(self.name):
            return f"{self.name} has no publisher"
        is_latched = self.binding.qos.durability == DurabilityPolicy.TRANSIENT_LOCAL
        if self.binding.stale_after == math.inf and not is_latched:  # it may speak only on a change
            return None
        if self._has_heard:
            return f"{self.name} has only stale messages; do the clocks and use_sim_time agree?"
        return f"{self.name} has given no message; do its type and QoS fit?"

    def reports(self, reporter: Reporter) -> Iterator[Perishable]:
        while self._waiting:
            message, until = self._waiting.popleft()
            if until > self._link.clock.now():
                self.reported += 1
                rules = (rule for rule in self.binding.rules if rule.applies(message))
                yield from reporter.reports(rules, {}, message, until)

    def _keep(self, message: Any) -> None:
        made = self._link.drained_at
        if stamp := stamp_of(message):
            made = min(self._link.clock.time_of(stamp), self._link.clock.now())
        self._has_heard, self._fresh_until = True, made + self.binding.stale_after
        self._waiting.append((message, self._fresh_until))
