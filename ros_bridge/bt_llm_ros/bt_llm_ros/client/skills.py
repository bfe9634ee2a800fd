"""The clients of skills that are a service, a message to publish, or a message to wait for.

Like the client of an action, each has `why_not_ready`, which returns None once it can be used, and
`run`, which yields once a tick and returns the outcome.
"""

import time
from collections.abc import Sequence
from typing import Any

from bt_llm import Outcome
from bt_llm.robot_api import UnconfirmedStop
from bt_llm_ros.bindings.file import Step
from bt_llm_ros.client import diagnosis
from bt_llm_ros.client.actions import GoalClient
from bt_llm_ros.client.jobs import CANCELLED, Job, ReadOutcome, Steps
from bt_llm_ros.link import Link
from bt_llm_ros.messages.reading import stamp_of


class ServiceClient:
    """Calls a service. That cannot be cancelled, so a halt waits for the answer."""

    def __init__(self, link: Link, step: Step) -> None:
        self.name = link.node.resolve_service_name(step.name)
        self._node = link.node
        self._client = link.node.create_client(step.type, step.name)

    def why_not_ready(self) -> str | None:
        """Return why the service cannot be called, or None if it can."""
        if self._client.service_is_ready():
            return None
        return diagnosis.no_server(self._node, self.name, self._client.srv_type, is_action=False)

    def run(self, job: Job, goal: Any, step: Step, conclude: ReadOutcome) -> Steps:
        """Call the service, and wait for its response."""
        if failure := job.before_sending(None):
            return failure
        response = self._client.call_async(goal)
        lost = f"{self.name} went away without an answer"
        late = f"{self.name} did not answer within {step.timeouts.cancel:g} s of a halt"
        was_gone = False
        while not response.done():
            if self.why_not_ready():
                was_gone = True
                yield UnconfirmedStop("server_lost", lost)
            elif was_gone:
                self._client.remove_pending_request(response)
                return Outcome("server_lost", lost)
            else:
                is_late = job.is_overdue(step.timeouts.cancel)
                yield UnconfirmedStop("not_stopped", late) if is_late else None
        return (yield from conclude("succeeded", response.result()))


class PublishClient:
    """Publishes a message, and succeeds at once. Nobody reports what came of it."""

    def __init__(self, link: Link, step: Step) -> None:
        self.name = link.resolve(step.name)
        self._node, self._step = link.node, step
        self._publisher = link.node.create_publisher(step.type, step.name, step.qos)

    def why_not_ready(self) -> str | None:
        """Return why a message would be lost, or None if somebody listens."""
        if self._publisher.get_subscription_count():
            return None
        return diagnosis.no_subscriber(self._node, self.name, self._step.type, self._step.qos)

    def run(self, job: Job, goal: Any, step: Step, conclude: ReadOutcome) -> Steps:
        """Publish the message, and succeed at once."""
        if failure := job.before_sending(None):
            return failure
        self._publisher.publish(goal)
        return (yield from conclude("succeeded", goal))


class ListenClient:
    """Waits for the first message that was made after the skill began."""

    def __init__(self, link: Link, step: Step) -> None:
        self.name = link.resolve(step.name)
        self._link, self._step = link, step
        self._latest: Any = None
        link.node.create_subscription(step.type, step.name, self._keep, step.qos)

    def why_not_ready(self) -> str | None:
        """Return why no message can come, or None if one can."""
        if self._latest is not None:
            return None
        return diagnosis.no_publisher(self._link.node, self.name, self._step.type, self._step.qos)

    def run(self, job: Job, goal: Any, step: Step, conclude: ReadOutcome) -> Steps:
        """Wait for a fresh message, and report what it says."""
        clock, earlier = self._link.clock, self._latest
        began, deadline = clock.now(), time.monotonic() + step.timeouts.look
        while job.cancelled_at is None:
            stamp = stamp_of(self._latest)
            if self._latest is not earlier and (not stamp or clock.time_of(stamp) >= began):
                return (yield from conclude("succeeded", self._latest))
            if time.monotonic() > deadline:
                cause = "no message" if self._latest is earlier else "only messages with old stamps"
                return Outcome("no_data", f"{self.name} gave {cause} in {step.timeouts.look:g} s")
            yield None
        return CANCELLED

    def _keep(self, message: Any) -> None:
        self._latest = message


SkillClient = GoalClient | ServiceClient | PublishClient | ListenClient


def make_clients(link: Link, steps: Sequence[Step]) -> dict[Step, SkillClient]:
    """Return a client for each step. Those that use one interface share its client."""
    keys = {step: (step.kind, step.name, step.type, step.is_shared) for step in steps}
    distinct = {key: step for step, key in keys.items()}
    clients = {key: _make_client(link, step) for key, step in distinct.items()}
    return {step: clients[key] for step, key in keys.items()}


def _make_client(link: Link, step: Step) -> SkillClient:
    if step.kind == "action":
        return GoalClient(link, step.type, step.name, is_shared=step.is_shared)
    if step.kind == "service":
        return ServiceClient(link, step)
    return PublishClient(link, step) if step.kind == "publish" else ListenClient(link, step)
