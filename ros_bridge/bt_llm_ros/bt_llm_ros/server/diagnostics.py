"""The node's state on /diagnostics."""

import math
import time
from typing import Any

from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus, KeyValue

from bt_llm.robot_api import TaskQueue
from bt_llm_ros.client.robot import RosRobot
from bt_llm_ros.server.approvals import Approvals

_PERIOD_SECONDS = 0.5  # a server counts as there for one second after a ping, which this sends


class Diagnostics:
    """Publishes one status for the tasks, and one for the robot's interfaces."""

    def __init__(self, robot: RosRobot, queue: TaskQueue, approvals: Approvals) -> None:
        self._robot, self._queue, self._approvals = robot, queue, approvals
        self._node = robot.link.node
        self._publisher = self._node.create_publisher(DiagnosticArray, "/diagnostics", 10)
        self._due = -math.inf

    def publish(self) -> None:
        """Publish if it is due by the wall, since simulated time may stand still."""
        if time.monotonic() < self._due:
            return
        self._due = time.monotonic() + _PERIOD_SECONDS
        message = DiagnosticArray(status=[self._tasks(), self._interfaces()])
        message.header.stamp = self._node.get_clock().now().to_msg()
        self._publisher.publish(message)

    def _tasks(self) -> Any:
        current, unfinished, proposal = (
            self._queue.current,
            len(self._queue),
            self._approvals.waiting(),
        )
        level, state = DiagnosticStatus.OK, "running" if current else "idle"
        if proposal or (current and current.state == "held"):
            level, state = DiagnosticStatus.WARN, "waiting for approval" if proposal else "held"
        values = {
            "task id": current.id if current else "",
            "task": current.text[:200] if current else "",
            "unfinished tasks": str(unfinished),
            "proposal id": proposal[0] if proposal else "",
        }
        return self._status("tasks", level, state, values)

    def _interfaces(self) -> Any:
        if stops := self._robot.unconfirmed_stops():
            return self._status("robot", DiagnosticStatus.ERROR, "; ".join(stops), {})
        missing = self._robot.missing()
        level = DiagnosticStatus.WARN if missing else DiagnosticStatus.OK
        return self._status("robot", level, "; ".join(missing) or "every binding works", {})

    def _status(self, part: str, level: Any, message: str, values: dict[str, str]) -> Any:
        return DiagnosticStatus(
            level=level,
            name=f"{self._node.get_name()}: {part}",
            message=message,
            hardware_id=self._node.get_namespace(),
            values=[KeyValue(key=key, value=value) for key, value in values.items()],
        )
