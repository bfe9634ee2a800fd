"""`bt-llm ros-serve`: a long-lived node that carries out one task at a time."""

import json
import math
import threading
import time
import uuid
from collections.abc import Callable
from dataclasses import asdict, dataclass, field
from typing import Any

from bt_llm_interfaces.action import ExecuteTask
from bt_llm_interfaces.msg import Event as EventMessage
from bt_llm_interfaces.srv import Approve
from rclpy.action import ActionServer, CancelResponse, GoalResponse
from rclpy.callback_groups import ReentrantCallbackGroup

from bt_llm import Engine, Error, Event, Proposal, Result
from bt_llm.robot_api import describe_proposal, read_task, result_of_error
from bt_llm_ros.link import Link

_IDLE_SECONDS = 0.1
_REMINDER_SECONDS = 1.0  # feedback can be lost, and a client can join late
_POLL_SECONDS = 0.05
_SHUTDOWN_SECONDS = 0.3


@dataclass
class _PendingApproval:
    proposal: Proposal
    id: str = field(default_factory=lambda: uuid.uuid4().hex[:8])
    answered: threading.Event = field(default_factory=threading.Event)
    granted: bool = False
    announced: float = -math.inf


class TaskServer:
    """Serves the ExecuteTask action. While a task runs, it takes only goals that tell facts."""

    def __init__(
        self, link: Link, make_engine: Callable[..., Engine], say: Callable[[str], None]
    ) -> None:
        self._link, self._say = link, say
        self._handle: Any = None
        self._is_busy = self._is_closing = False
        self._pending: _PendingApproval | None = None
        self._events = link.node.create_publisher(EventMessage, "~/events", 1000)
        self.engine = make_engine(on_event=self._publish, approve=self._ask)
        link.node.create_service(Approve, "~/approve", self._answer)
        self.name = link.resolve("~/execute_task")
        ActionServer(
            link.node,
            ExecuteTask,
            self.name,
            execute_callback=self._execute,
            callback_group=ReentrantCallbackGroup(),
            goal_callback=self._admit,
            cancel_callback=self._cancel,
            result_timeout=10,
        )

    def run(self) -> None:
        """Serve until Ctrl-C, which is raised once the robot has stopped and the client knows."""
        while not self._is_closing:
            self._link.spin(_IDLE_SECONDS)
        deadline = time.monotonic() + _SHUTDOWN_SECONDS
        while time.monotonic() < deadline:
            self._link.spin(_POLL_SECONDS)
        raise KeyboardInterrupt

    def _admit(self, goal: Any) -> Any:
        if _only_tells(goal) and not self._is_closing:
            return GoalResponse.ACCEPT
        if self._is_busy or self._is_closing:
            self._say("A goal was rejected, since another task is running.")
            return GoalResponse.REJECT
        self._is_busy = True
        return GoalResponse.ACCEPT

    def _cancel(self, handle: Any) -> Any:
        if _only_tells(handle.request):
            return CancelResponse.REJECT
        self.engine.cancel()
        return CancelResponse.ACCEPT

    def _execute(self, handle: Any) -> Any:
        """Run a goal's task to its end. The engine spins the node between ticks."""
        if _only_tells(handle.request):
            return self._conclude(handle, self._tell(handle.request.facts))
        self._handle = handle
        try:
            result = self._carry_out(handle)
        except (Error, KeyboardInterrupt) as error:
            self._is_closing = isinstance(error, KeyboardInterrupt)
            result = result_of_error(error)
        finally:
            self._handle, self._is_busy = None, False
        self._say(": ".join(filter(None, [result.status, result.reason])))
        return self._conclude(handle, result)

    def _tell(self, facts: list[str]) -> Result:
        try:
            self.engine.tell(facts)
        except Error as error:
            return result_of_error(error)
        return Result(status="success")

    def _conclude(self, handle: Any, result: Result) -> Any:
        if result.status == "cancelled" and handle.is_cancel_requested and not result.may_be_moving:
            handle.canceled()
        else:
            handle.succeed() if result else handle.abort()
        return ExecuteTask.Result(
            status=result.status,
            reason=result.reason or "",
            may_be_moving=result.may_be_moving,
            details=json.dumps(asdict(result)),
        )

    def _carry_out(self, handle: Any) -> Result:
        goal = handle.request
        task, args = read_task(goal.instruction, goal.tree, goal.arguments)
        if handle.is_cancel_requested:
            return result_of_error(KeyboardInterrupt())  # the result of any cancel
        self.engine.tell(goal.facts)
        return self.engine.run(task, args, before_tick=self._remind)

    def _publish(self, event: Event) -> None:
        stamp = self._link.node.get_clock().now().to_msg()
        message = EventMessage(stamp=stamp, kind=event.kind, data=json.dumps(event.data))
        self._events.publish(message)
        if self._handle:
            self._handle.publish_feedback(ExecuteTask.Feedback(event=message))
        if event.kind == "notice":
            self._say(event.data["text"])

    def _ask(self, proposal: Proposal) -> bool:
        """Wait for ~/approve. This runs on its own thread, so it must not touch the node."""
        self._pending = pending = _PendingApproval(proposal)
        while not proposal.withdrawn.is_set() and not pending.answered.wait(_POLL_SECONDS):
            pass
        return pending.granted

    def _pending_approval(self) -> _PendingApproval | None:
        pending = self._pending
        is_over = not pending or pending.answered.is_set() or pending.proposal.withdrawn.is_set()
        return None if is_over else pending

    def _remind(self) -> None:
        """Send the pending proposal as feedback, at once and then every second."""
        if not (pending := self._pending_approval()):
            return
        if time.monotonic() - pending.announced < _REMINDER_SECONDS:
            return
        text = describe_proposal(pending.proposal)
        if pending.announced == -math.inf:
            self._say(f"{text}\nProposal {pending.id} waits for approval.")
        pending.announced = time.monotonic()
        self._handle.publish_feedback(ExecuteTask.Feedback(proposal_id=pending.id, proposal=text))

    def _answer(self, request: Any, response: Any) -> Any:
        pending = self._pending_approval()
        if pending and pending.id == request.proposal_id:
            pending.granted, response.was_waiting = request.granted, True
            pending.answered.set()
        return response


def _only_tells(goal: Any) -> bool:
    return bool(goal.facts) and not (goal.instruction or goal.tree or goal.arguments)
