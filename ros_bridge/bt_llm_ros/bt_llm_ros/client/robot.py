"""The engine's Robot, on a ROS 2 node."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from typing import Any, NamedTuple

from py_trees.behaviour import Behaviour

from bt_llm import InvalidInputError, Outcome, UnreachableError
from bt_llm.robot_api import (
    Beliefs,
    Needs,
    RemoteRobot,
    Retraction,
    WorldView,
    call_text,
    short_list,
)
from bt_llm_ros import BindingsSource
from bt_llm_ros.bindings.reader import load_bindings
from bt_llm_ros.client.actions import GoalClient
from bt_llm_ros.client.affordances import AffordanceClient
from bt_llm_ros.client.calls import Parts, SkillCall
from bt_llm_ros.client.jobs import Job, Steps
from bt_llm_ros.client.location import Locator
from bt_llm_ros.client.owed import Debt, OwedSteps
from bt_llm_ros.client.readiness import Readiness
from bt_llm_ros.client.reports import Reporter
from bt_llm_ros.client.sensors import TopicSensors
from bt_llm_ros.client.skills import make_clients
from bt_llm_ros.client.ticker import make_ticker
from bt_llm_ros.client.topics import Topic
from bt_llm_ros.client.transforms import Transforms
from bt_llm_ros.link import Link
from bt_llm_ros.sim import defaults

_STALL_SECONDS = 5
_GOAL_ID = re.compile("[0-9a-f]{32}")
_SIM_HINT = " (with no bindings named, the robot must be `bt-llm ros-sim`)"


class _UnderWay(NamedTuple):
    skill: str
    text: str
    call: SkillCall


class RosRobot(RemoteRobot):
    """Carries out skills and reads topics as the bindings say."""

    def __init__(
        self, world: WorldView, bindings: BindingsSource | None, ros_args: Sequence[str]
    ) -> None:
        """With no bindings, it drives `bt-llm ros-sim`, and follows its clock."""
        self._is_for_sim = bindings is None
        self.bindings = loaded = load_bindings(
            defaults.bindings(world) if bindings is None else bindings, world
        )
        self.link = link = Link("bt_llm", [*ros_args, *defaults.CLIENT_ARGS * self._is_for_sim])
        self.clock = link.clock
        self.requires = {name: "False" for name in world.skills if name not in loaded.skills}
        try:
            self.clients = make_clients(link, loaded.steps)
            self._topics = [Topic(link, binding) for binding in loaded.topics]
            self.transforms = Transforms(link, loaded.frames) if loaded.uses_frames else None
        except Exception as error:  # such as one name with two types
            link.close()
            raise InvalidInputError(f"ROS refuses the bindings: {str(error).strip()}") from None
        self._readiness = Readiness(link, loaded, self.clients, self._topics, self.transforms)
        self._jobs: dict[Job, _UnderWay] = {}
        self._owed = OwedSteps()
        self._has_stalled = False
        self.affordances = AffordanceClient(link, loaded.timeouts.discovery)

    def setup(self, beliefs: Beliefs, say: Callable[[str], None]) -> None:
        self._beliefs, self._say = beliefs, say
        bindings, transforms, position = self.bindings, self.transforms, beliefs.world.position
        reporter = Reporter(beliefs, self.clock, bindings, transforms, say)
        sensors = TopicSensors(self._topics, beliefs, reporter, say)
        is_told = any(topic.names(str(position)) for topic in bindings.topics)
        locator = (
            Locator(transforms, bindings.poses, beliefs) if transforms and not is_told else None
        )
        hooks = self._owed, self._readiness.await_discovery, self.write_ahead
        self._parts = Parts(
            self.link, self.clients, beliefs, reporter, sensors, transforms, locator, *hooks
        )
        self.link.after_spin += [self._follow_stops, self._watch_the_clock]
        self._tick = make_ticker(self.link.node, say)
        if self.requires:
            say(f"The bindings leave out {short_list(self.requires)}, so no tree may use that.")

    def connect(self, meanwhile: Callable[[], None]) -> None:
        self.rest(0)
        for _ in self._readiness.await_robot(self.unconfirmed_stops, _SIM_HINT * self._is_for_sim):
            self.rest(self.clock.tick_period)
            meanwhile()

    def prepare(self, needs: Needs) -> Iterator[None]:
        return self._readiness.await_needs(needs, self._beliefs)

    def rest(self, seconds: float) -> None:
        if not self.link.is_open:
            raise UnreachableError("the engine was closed, and has left ROS")
        self.link.spin(seconds)

    def tick(self, root: Behaviour) -> None:
        self._tick(root)

    def close(self) -> None:
        self.link.close()

    def observe(self) -> list[str]:
        locator, movers = self._parts.locator, self._beliefs.world.movers
        place: Sequence[str] = self._location_retractions()
        if locator and not place and not any(x.skill in movers for x in self._jobs.values()):
            place = locator.observe()
        return [*place, *self._parts.sensors.observe()]

    def start(self, skill: str, args: Mapping[str, Any]) -> Job:
        call, debts = SkillCall(self._parts, self.bindings.skills[skill], args), list[Debt]()
        if skill in self._beliefs.world.movers:  # a skill that is still running will pay its own
            running = {each.skill for each in self._jobs.values()}
            debts = [debt for debt in self._owed.due() if debt.skill.name not in running]
        steps = partial(call.run, debts=debts)
        return Job(partial(self._follow, _UnderWay(skill, call_text(skill, args), call), steps))

    @property
    def notes(self) -> Any:
        return self._owed.data()

    @notes.setter
    def notes(self, data: Any) -> None:
        self._owed.restore(data, self.bindings)

    def receipt(self, skill: str, args: Mapping[str, Any]) -> Any:
        text = call_text(skill, args)
        return next((each.call.receipt for each in self._jobs.values() if each.text == text), None)

    def recover(self, skill: str, args: Mapping[str, Any], receipt: Any) -> Job | None:
        if receipt is None:
            return Job(_never_sent)
        binding, step = self.bindings.find_step(receipt) or (None, None)
        if not (
            binding
            and step
            and step.kind == "action"
            and _GOAL_ID.fullmatch(str(receipt.get("goal")))
        ):
            return None
        call = SkillCall(self._parts, binding, receipt["args"])
        steps = partial(call.recover, receipt=receipt, step=step)
        return Job(partial(self._follow, _UnderWay(skill, call_text(skill, args), call), steps))

    def missing(self) -> list[str]:
        """Return why each binding that does not work now does not."""
        return self._readiness.missing()

    def unconfirmed_stops(self) -> list[str]:
        """Return a sentence for each call that may still be moving the robot."""
        calls = (each.text for job, each in self._jobs.items() if job.is_unconfirmed)
        return [f"the stop of {x} is still unconfirmed, so it may be moving" for x in calls]

    def _follow(self, entry: _UnderWay, steps: Callable[[Job], Steps], job: Job) -> Steps:
        self._jobs[job] = entry
        try:
            return (yield from self._parts.sensors.listen_during(job, steps(job)))
        finally:
            del self._jobs[job]

    def _location_retractions(self) -> list[Retraction]:
        """Return reports that make the robot's place unknown, if somebody else has driven it."""
        clients = {client for client in self.clients.values() if isinstance(client, GoalClient)}
        used = [each for each in clients if each.other_goals and each.other_goals.take_activity()]
        if not used:
            return []
        bound = self.bindings.skills.items()
        skills = [name for name, x in bound if any(self.clients[step] in used for step in x.steps)]
        return self._beliefs.location_retractions(skills)

    def _follow_stops(self) -> None:
        """Advance the jobs with an unconfirmed stop, which no task polls after its run."""
        for job, entry in list(self._jobs.items()):
            if job.is_unconfirmed and job.advance():
                self._say(f"The stop of {entry.text} is now confirmed.")

    def _watch_the_clock(self) -> None:
        has_stalled = self.clock.stalled_seconds() > _STALL_SECONDS
        if has_stalled and not self._has_stalled:
            self._say("Simulated time stands still, and so do deadlines and timeouts.")
        self._has_stalled = has_stalled


def _never_sent(job: Job) -> Steps:
    yield from ()
    return Outcome("no_server", "it was never sent")
