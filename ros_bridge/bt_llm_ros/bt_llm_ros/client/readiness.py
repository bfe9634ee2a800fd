"""Waiting for the robot: for any sign of it, and then for what one task uses."""

import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence

from bt_llm import UnreachableError
from bt_llm.robot_api import Beliefs, Needs
from bt_llm_ros.bindings.file import Bindings, Step
from bt_llm_ros.client.skills import SkillClient
from bt_llm_ros.client.topics import Topic
from bt_llm_ros.client.transforms import Transforms
from bt_llm_ros.link import Link

_FIRST_SECONDS = 2.0  # of a new node, in which ROS is still finding the others


class Readiness:
    """Tells what is missing, and waits for it up to the time for `discovery`."""

    def __init__(
        self,
        link: Link,
        bindings: Bindings,
        clients: Mapping[Step, SkillClient],
        topics: Sequence[Topic],
        transforms: Transforms | None,
    ) -> None:
        self._link, self._bindings, self._transforms = link, bindings, transforms
        self._clients, self._topics = clients, topics
        self._all: list[SkillClient | Topic] = [*dict.fromkeys(clients.values()), *topics]
        self._settled_at = time.monotonic() + min(_FIRST_SECONDS, bindings.timeouts.discovery)

    def missing(self) -> list[str]:
        """Return why each binding that does not work now does not."""
        unlocalised = self._transforms.why_not_localised() if self._transforms else None
        return [*_reasons(self._all), *filter(None, [unlocalised])]

    def await_robot(self, unconfirmed: Callable[[], Iterable[str]], hint: str) -> Iterator[None]:
        """Yield until the clock runs, no stop is unconfirmed, and any binding works."""

        def reasons() -> list[str]:
            found = list(unconfirmed())
            if all(each.why_not_ready() for each in self._all):
                found += _reasons(self._all)
            if not self._link.clock.has_time:
                found.append(
                    f"use_sim_time is set, and {self._link.resolve('/clock')} gives no time"
                )
            return found

        yield from self._wait(reasons, hint)
        yield from self.await_discovery()

    def await_discovery(self) -> Iterator[None]:
        """Yield while the node is new, and has yet to find something."""
        while time.monotonic() < self._settled_at and (self.missing() or self._is_tf_due()):
            yield

    def await_needs(self, needs: Needs, beliefs: Beliefs) -> Iterator[None]:
        """Yield until the servers and topics that a task uses work."""
        timeouts, began = self._bindings.timeouts, time.monotonic()
        skills = [x for name, x in self._bindings.skills.items() if name in needs.skills]
        steps = [step for skill in skills for step in skill.steps]
        subjects = needs.subjects.union(*(step.goal.reading_names for step in steps))
        topics = [topic for topic in self._topics if topic.binding.bears_on(subjects)]
        used = [*dict.fromkeys(self._clients[step] for step in steps), *topics]
        yield from self._wait(lambda: _reasons(used))
        while any(topic.is_late(beliefs, timeouts, began) for topic in topics):
            yield

    def _wait(self, reasons: Callable[[], list[str]], hint: str = "") -> Iterator[None]:
        seconds = self._bindings.timeouts.discovery
        deadline = time.monotonic() + seconds
        while causes := reasons():
            if time.monotonic() > deadline:
                text = "; ".join(causes) + hint
                raise UnreachableError(f"the robot is not ready after {seconds:g} s: {text}")
            yield

    def _is_tf_due(self) -> bool:
        transforms = self._transforms
        if not (transforms and transforms.frames.robot) or transforms.has_robot:
            return False
        return bool(self._link.node.count_publishers(transforms.topic))


def _reasons(parts: Iterable[SkillClient | Topic]) -> list[str]:
    return list(dict.fromkeys(filter(None, (each.why_not_ready() for each in parts))))
