"""The engine's Robot, on a ROS 2 node."""

import time
from collections.abc import Callable, Generator, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

from py_trees.behaviour import Behaviour

from bt_llm.errors import InvalidInputError, UnreachableError
from bt_llm.events import Events
from bt_llm.language.names import listing
from bt_llm.language.worlds import World
from bt_llm.robots.catalog import Source
from bt_llm.runtime.knowledge import STALE, Knowledge
from bt_llm.runtime.remote import Remote
from bt_llm.runtime.robot import Outcome
from bt_llm.runtime.signals import signals_deferred
from bt_llm_ros.bindings.file import SEND_ANYWAY, SkillBinding, load_bindings
from bt_llm_ros.bindings.goals import Sources
from bt_llm_ros.client.feeds import Feed
from bt_llm_ros.client.jobs import CANCELLED, Job, Steps
from bt_llm_ros.client.peers import Peer, make_peer
from bt_llm_ros.client.reports import Reporter
from bt_llm_ros.client.watching import make_ticker
from bt_llm_ros.link import Link
from bt_llm_ros.sim import wiring

_LOOKS = 3  # messages without a thing before it counts as unseen, since a detector flickers


def open_link(bindings: Source | None, ros_args: Sequence[str]) -> Link:
    return Link("bt_llm", [*ros_args, *(wiring.CLIENT_ARGS if bindings is None else ())])


class RosRobot(Remote):
    def __init__(self, world: World, bindings: Source | None, link: Callable[[], Link]) -> None:
        self._is_for_sim = bindings is None
        self._bindings = load_bindings(
            wiring.bindings(world) if bindings is None else bindings, world
        )
        self._link = link()
        self.clock = self._link.clock
        skills = self._bindings.skills
        self.requires = {name: "False" for name in world.domain.skills if name not in skills}
        self._peers: dict[str, Peer] = {}
        shared: dict[tuple[str, str, Any], Peer] = {}
        for name, binding in skills.items():
            key = binding.kind, binding.name, binding.type
            self._peers[name] = shared[key] = shared.get(key) or make_peer(self._link, binding)
        self._feeds = [Feed(self._link, binding) for binding in self._bindings.topics]
        self._heard: dict[Job, dict[str, str]] = {}  # what the topics have said during each call

    def attach(self, knowledge: Knowledge, events: Events) -> None:
        self._knowledge = knowledge
        self._reporter = Reporter(knowledge, self.clock)
        self._tick = make_ticker(self._link.node, events.say)
        if self.requires:
            events.say(f"The bindings leave out {listing(self.requires)}, so no tree may use that.")

    def connect(self, meanwhile: Callable[[], None]) -> None:
        seconds = self._bindings.timeouts.discovery
        deadline = time.monotonic() + seconds
        self.rest(0)
        while complaints := list(dict.fromkeys(self._complaints())):
            if time.monotonic() > deadline:
                hint = " With no bindings named, it must be `bt-llm ros-sim`." * self._is_for_sim
                causes = "; ".join(complaints)
                raise UnreachableError(
                    f"the robot is not ready after {seconds:g} s: {causes}.{hint}"
                )
            self.rest(self.clock.tick_period)
            meanwhile()

    def rest(self, seconds: float) -> None:
        if not self._link.is_open:
            raise UnreachableError("the engine was closed, and has left ROS")
        with signals_deferred():  # or an answer could be taken from the queue and then lost
            self._link.spin(seconds)

    def tick(self, root: Behaviour) -> None:
        self._tick(root)

    def close(self) -> None:
        self._link.close()

    def observe(self) -> list[str]:
        """In the order of their coming, so that a short press is not lost."""
        reports: list[str] = [text for feed in self._feeds for text in feed.reports(self._reporter)]
        for heard in self._heard.values():
            for text in (text for text in reports if " == " not in text):
                heard.pop(subject := text.removeprefix("not "), None)
                heard[subject] = text
        return reports

    def start(self, skill: str, args: Mapping[str, Any]) -> Job:
        return Job(lambda job: self._call(job, skill, args))

    def _complaints(self) -> Iterator[str]:
        yield from (f"nobody answers at {p.name}" for p in self._peers.values() if not p.is_ready())
        yield from filter(None, (feed.complaint() for feed in self._feeds))
        if self._link.node.get_parameter("use_sim_time").value and not self.clock.now():
            yield f"use_sim_time is set, and {self._link.resolve('/clock')} gives no time"

    def _call(self, job: Job, skill: str, args: Mapping[str, Any]) -> Steps:
        """A failure leaves in doubt what the skill changes, but not what topics have said since."""
        heard = self._heard[job] = {}
        try:
            outcome = yield from self._send(
                job, self._bindings.skills[skill], self._peers[skill], args
            )
        finally:
            del self._heard[job]
        if outcome.code is None or not heard:
            return outcome
        return replace(outcome, facts=[*heard.values(), *(outcome.facts or ())])

    def _send(self, job: Job, binding: SkillBinding, peer: Peer, args: Mapping[str, Any]) -> Steps:
        def conclude(status: str, message: Any) -> Outcome:
            outcome = self._reporter.outcome(binding.rules, args, status, message)
            if status == "canceled" and job.cancelled_at is None:
                return replace(outcome, code="preempted", message="somebody else cancelled it")
            return outcome

        absent = f"nobody answered at {peer.name}"
        if early := (yield from job.until(peer.is_ready, binding.timeouts.discovery, absent)):
            return early
        if early := (yield from self._look(job, binding, args)):
            return early
        stamp = self._link.node.get_clock().now().seconds_nanoseconds()
        try:
            goal = binding.goal.message(Sources(args, self._knowledge.reading, stamp))
        except InvalidInputError as error:
            return Outcome("error", f"its goal cannot be written: {error}")
        return (yield from peer.run(job, goal, binding.timeouts, conclude))

    def _look(
        self, job: Job, binding: SkillBinding, args: Mapping[str, Any]
    ) -> Generator[None, None, Outcome | None]:
        """Wait until each reading in the goal is fresh. A stale one is never sent."""
        deadline = time.monotonic() + binding.timeouts.look
        before = {feed: feed.reported for feed in self._feeds}
        needed = binding.goal.readings(args)
        while missing := next((r for r in needed if self._knowledge.reading(r) is None), None):
            name = missing.predicate
            feeds = [f for f in self._feeds if any(r.supplies(name) for r in f.binding.rules)]
            if job.cancelled_at is not None:
                return CANCELLED
            if feeds and all(feed.reported - before[feed] >= _LOOKS for feed in feeds):
                if binding.unseen != SEND_ANYWAY:
                    topics = listing(feed.name for feed in feeds)
                    return Outcome(binding.unseen or STALE, f"{topics} does not show {missing}")
                needed.remove(missing)
            elif not feeds or time.monotonic() > deadline:
                return Outcome(STALE, f"the robot has no fresh {missing}")
            else:
                yield
        return None if job.cancelled_at is None else CANCELLED
