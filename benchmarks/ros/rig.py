"""`ros-sim` and `ros-serve` in processes of their own, on this machine alone, and a client."""

import json
import os
import subprocess
import sys
import threading
import time
from pathlib import Path
from typing import Any

import rclpy
from bt_llm_interfaces.action import ExecuteTask
from bt_llm_interfaces.srv import Approve, ListTasks
from rclpy.action import ActionClient
from rclpy.executors import SingleThreadedExecutor


class Rig:
    """Has a namespace of its own. `log` follows what the simulated robot really does."""

    def __init__(self, world: object, speed: float, folder: str) -> None:
        os.environ["ROS_AUTOMATIC_DISCOVERY_RANGE"] = "LOCALHOST"
        namespace = f"/bench_{os.getpid()}"
        self.state = Path(folder, "state.json")
        self._shared = ["--world", str(world), "--ros-args", "-r", f"__ns:={namespace}"]
        self.log: list[str] = []
        self._robot = self._start("ros-sim", "--speed", str(speed), output=subprocess.PIPE)
        threading.Thread(target=self._follow, daemon=True).start()
        self.server = self._serve()
        rclpy.init()
        node, self._executor = (
            rclpy.create_node("client", namespace=namespace),
            SingleThreadedExecutor(),
        )
        self._executor.add_node(node)
        self._tasks = ActionClient(node, ExecuteTask, "bt_llm/execute_task")
        self._lists = node.create_client(ListTasks, "bt_llm/list_tasks")
        self._approvals = node.create_client(Approve, "bt_llm/approve")

    def restart(self) -> None:
        """Kill the node with SIGKILL, and start it again."""
        self.server.kill()
        self.server.wait()
        self.server = self._serve()

    def answer(self, future: Any, seconds: float) -> Any:
        """Return a future's result, or None if it does not come in time."""
        deadline = time.monotonic() + seconds
        while not future.done() and time.monotonic() < deadline:
            self._executor.spin_once(0.01)
        return future.result()

    def send(self, root: Any = None, **fields: Any) -> Any:
        """Return the future of a goal's handle."""
        tree = json.dumps({"version": 1, "root": root}) if root else ""
        return self._tasks.send_goal_async(ExecuteTask.Goal(tree=tree, **fields))

    def tasks(self, seconds: float, limit: int = 0) -> Any:
        """Return the node's list of tasks, or None."""
        return self.answer(self._lists.call_async(ListTasks.Request(limit=limit)), seconds)

    def approve(self, proposal_id: str) -> None:
        """Grant a proposal, without waiting for the answer."""
        self._approvals.call_async(Approve.Request(proposal_id=proposal_id, granted=True))

    def close(self) -> None:
        """End both processes."""
        self.server.kill()
        self._robot.kill()

    def _serve(self) -> "subprocess.Popen[str]":
        flags = ["--yes", "--replan", "engine", "--state", str(self.state)]
        return self._start("ros-serve", *flags, output=subprocess.DEVNULL)

    def _start(self, *words: str, output: int) -> "subprocess.Popen[str]":
        command = [sys.executable, "-m", "bt_llm", *words, *self._shared]
        return subprocess.Popen(command, stdout=output, text=True)

    def _follow(self) -> None:
        for line in self._robot.stdout or ():
            self.log.append(line.strip())
