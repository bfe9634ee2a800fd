"""The node's queue: the ExecuteTask action, and the services that list and cancel tasks."""

import json
from collections import defaultdict
from collections.abc import Callable
from dataclasses import asdict, replace
from typing import Any

from action_msgs.msg import GoalStatus
from bt_llm_interfaces.action import ExecuteTask
from bt_llm_interfaces.msg import Task
from bt_llm_interfaces.srv import CancelTask, ListTasks
from rclpy.action import ActionServer, CancelResponse, GoalResponse

from bt_llm import Engine, Error, Event, InvalidInputError, Result
from bt_llm.robot_api import read_task, result_of_error
from bt_llm_ros.client.robot import RosRobot
from bt_llm_ros.server.approvals import Approvals
from bt_llm_ros.server.diagnostics import Diagnostics
from bt_llm_ros.server.events import EventStream

_IDLE_SECONDS = 0.1
_SHUTDOWN_SECONDS = 0.3
_HELD_BY_REQUEST = "The robot was stopped, and the queue with it."


class _LateActionServer(ActionServer):  # type: ignore[misc]
    """Lets a goal be marked as executing with no callback, which Humble's rclpy does not."""

    def notify_execute(self, handle: Any, callback: Callable[[Any], Any] | None) -> None:
        if callback:
            super().notify_execute(handle, callback)


class TaskServer:
    """Runs the engine's queue. Each callback returns at once, since it may come in mid-tick."""

    def __init__(
        self, robot: RosRobot, make_engine: Callable[..., Engine], say: Callable[[str], None]
    ) -> None:
        self._link, self._say, node = robot.link, say, robot.link.node
        self._handles: dict[str, list[Any]] = defaultdict(list)  # the goals that follow each task
        self._admitted: str | Result = ""  # the task of the goal that is being accepted, or its end
        self._is_closing = False
        self._last_run = ""  # the id of the task
        self._maybe_ended: list[str] = []  # tasks whose goals no run will end
        self._events, self._approvals = EventStream(node), Approvals(node, say)
        self._queue: Any = None  # the engine's, which gives notices while it is being made
        self.engine = make_engine(on_event=self._publish, approve=self._approvals.ask)
        self._queue = self.engine.queue
        self._link.after_spin.append(Diagnostics(robot, self._queue, self._approvals).publish)
        node.create_service(ListTasks, "~/list_tasks", self._list)
        node.create_service(CancelTask, "~/cancel_task", self._cancel_by_id)
        self.name = self._link.resolve("~/execute_task")
        self._server = _LateActionServer(
            node,
            ExecuteTask,
            self.name,
            execute_callback=lambda handle: None,  # each goal gets its own once it has ended
            goal_callback=self._admit,
            handle_accepted_callback=self._accept,
            cancel_callback=self._cancel_goal,
            result_timeout=10,
        )
        self._link.after_spin.append(self._end_without_a_run)

    def run(self, *, keeps_state: bool) -> None:
        """Serve until Ctrl-C, which is raised once the robot has stopped and the clients know."""
        try:
            while True:
                ended = self._queue.run_next(before_tick=self._remind, ask=self._approvals.ask)
                if ended:
                    self._end(*ended)
                self._link.spin(0 if ended else _IDLE_SECONDS)
        except KeyboardInterrupt as stop:
            self._close(result_of_error(stop), keeps_state=keeps_state)
            raise

    def _close(self, result: Result, *, keeps_state: bool) -> None:
        self._is_closing = True
        kept = "; the task is kept, and is offered again at the next start" if keeps_state else ""
        waiting = Result(status="cancelled", reason="the node was stopped before its turn")
        for task_id in list(self._handles):
            own = result if task_id == self._last_run else waiting
            self._conclude_all(task_id, replace(own, reason=f"{own.reason}{kept}"))
        self._link.spin_for(_SHUTDOWN_SECONDS, step=_IDLE_SECONDS)

    def _admit(self, goal: Any) -> Any:
        """Queue the task now, so that it is in the state file before its client hears yes."""
        if self._is_closing:
            return GoalResponse.REJECT
        try:
            self._admitted = self._take(goal)
        except Error as error:
            self._admitted = result_of_error(error)
            self._say(f"{self._admitted.status}: {self._admitted.reason}")
        return GoalResponse.ACCEPT

    def _take(self, goal: Any) -> str | Result:
        """Return the id of the task that the goal is to follow, or its result if it has none."""
        if goal.instruction or goal.tree or goal.arguments or not (goal.facts or goal.task_id):
            task, args = read_task(goal.instruction, goal.tree, goal.arguments)
            settings = {"priority": goal.priority, "id": goal.task_id, "facts": goal.facts}
            return str(self._queue.add(task, args, **settings))
        if goal.task_id and not self._queue.status(goal.task_id):
            raise InvalidInputError(f"there is no task {goal.task_id!r:.80}")
        if goal.facts:
            self.engine.tell(goal.facts)
        return goal.task_id or Result(status="success")

    def _accept(self, handle: Any) -> None:
        if isinstance(task_id := self._admitted, Result):
            self._conclude(handle, handle.request.task_id, task_id)
            return
        self._handles[task_id].append(handle)
        handle.publish_feedback(ExecuteTask.Feedback(task_id=task_id))
        self._maybe_ended.append(task_id)

    def _cancel_goal(self, handle: Any) -> Any:
        task_id = next((key for key, each in self._handles.items() if handle in each), "")
        return CancelResponse.ACCEPT if self._cancel(task_id) else CancelResponse.REJECT

    def _cancel_by_id(self, request: Any, response: Any) -> Any:
        response.was_unfinished = self._cancel(request.task_id or self._current_id)
        if request.hold_the_rest:
            self._queue.hold(_HELD_BY_REQUEST)
        return response

    def _cancel(self, task_id: str) -> bool:
        self._maybe_ended.append(task_id)
        return bool(self._queue.cancel(task_id))

    def _end_without_a_run(self) -> None:
        """End the goals of tasks that never get a turn, now that rclpy has noted any cancel."""
        ids, self._maybe_ended = self._maybe_ended, []
        for status in filter(None, map(self._queue.status, ids)):
            if status.state == "ended":
                self._conclude_all(
                    status.id, Result(status=status.status, reason=status.reason or None)
                )

    def _list(self, request: Any, response: Any) -> Any:
        tasks = self._queue.tasks(request.limit or None)
        response.tasks = [Task(**status._asdict()) for status in tasks]
        response.unfinished, response.current_id = len(self._queue), self._current_id
        response.proposal_id, response.proposal = self._approvals.waiting() or ("", "")
        response.last_event = self._events.number
        return response

    @property
    def _current_id(self) -> str:
        current = None if self._queue is None else self._queue.current
        return current.id if current else ""

    def _publish(self, event: Event) -> None:
        self._feed_back(event=self._events.publish(event))
        if event.kind == "notice":
            self._say(event.data["text"])

    def _remind(self) -> None:
        if due := self._approvals.reminder(self._current_id):
            self._feed_back(proposal_id=due[0], proposal=due[1])

    def _feed_back(self, **fields: Any) -> None:
        task_id = self._current_id
        self._last_run = task_id or self._last_run
        for handle in self._handles.get(task_id, ()):
            _mark_as_executing(handle)
            handle.publish_feedback(ExecuteTask.Feedback(task_id=task_id, **fields))

    def _end(self, task_id: str, result: Result) -> None:
        self._say(": ".join(filter(None, [f"Task {task_id}", result.status, result.reason])))
        self._conclude_all(task_id, result)

    def _conclude_all(self, task_id: str, result: Result) -> None:
        for handle in self._handles.pop(task_id, ()):
            self._conclude(handle, task_id, result)

    def _conclude(self, handle: Any, task_id: str, result: Result) -> None:
        def end(handle: Any) -> Any:
            is_stopped = result.status == "cancelled" and not result.may_be_moving
            if is_stopped and handle.is_cancel_requested:
                handle.canceled()
            else:
                handle.succeed() if result else handle.abort()
            return ExecuteTask.Result(
                task_id=task_id,
                status=result.status,
                reason=result.reason or "",
                may_be_moving=result.may_be_moving,
                details=json.dumps(asdict(result)),
            )

        _mark_as_executing(handle)
        self._server.notify_execute(handle, end)


def _mark_as_executing(handle: Any) -> None:
    if handle.status == GoalStatus.STATUS_ACCEPTED:
        handle.execute()
