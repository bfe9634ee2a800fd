"""What the ROS tests share: poses for Nav2, waiting with a deadline, and child processes."""

import json
import signal
import subprocess
import tempfile
import threading
import time
from pathlib import Path

from helpers import THINGS
from py_trees.common import Status

HERE = Path(__file__).parent
PATIENCE = 60  # seconds, after which a test fails instead of hanging

PLACES = [name for name, kinds in THINGS.items() if "item" not in kinds]
POSES = {name: {"frame": "map", "position": [x + 1, 0]} for x, name in enumerate(PLACES)}
NAV2 = {"include": ["nav2"], "poses": POSES}
# For rover.py.
ROVER_THINGS = {"user": "person", "table": "surface", "sink": "surface", "coke": "item"}
ROVER = {
    "include": ["nav2", "detections"],
    "poses": {
        "user": {"frame": "map", "position": [-3, 0]},
        "table": {"frame": "map", "position": [10, 0]},
        "sink": {"frame": "map", "position": [0, 5], "yaw": 1.5708},
    },
    "skills": {"navigate": {"action": "base/go_to"}, "detect": {"listen": "eyes/objects"}},
    "topics": {"detections": {"topic": "eyes/objects"}},
}
ARM = {
    "arm_group": "arm",
    "arm_frame": "base_link",
    "tool_link": "tcp",
    "tool_orientation": [1, 0, 0, 0],
    "carry_pose": {"frame": "base_link", "position": [0.2, 0, 0.6]},
    "release_pose": {"frame": "base_link", "position": [0.5, 0, 0.8]},
    "gripper_open": 0.08,
    "gripper_closed": 0,
    "gripper_effort": 20,
}


def until(is_so, meanwhile=lambda: time.sleep(0.01)):
    deadline = time.monotonic() + PATIENCE
    while not (value := is_so()):
        assert time.monotonic() < deadline, "it never came about"
        meanwhile()
    return value


def tick_until(task, is_so):
    def tick():
        task.tick_once()
        time.sleep(0.002)

    return until(is_so, tick)


def finish(task):
    task.tick_once()
    tick_until(task, lambda: task.status != Status.RUNNING)
    return task.status == Status.SUCCESS


class Process:
    """`lines` follows its standard error, where each command here reports its progress."""

    def __init__(self, command, **settings):
        self._out = tempfile.TemporaryFile("w+")  # noqa: SIM115
        self.popen = subprocess.Popen(
            list(map(str, command)),
            stdin=subprocess.DEVNULL,
            stdout=self._out,
            stderr=subprocess.PIPE,
            text=True,
            **settings,
        )
        self.lines = []
        self._reader = threading.Thread(target=self._read, daemon=True)
        self._reader.start()

    def _read(self):
        with self.popen.stderr as stream:
            for line in stream:
                self.lines.append(line.strip())

    def said(self, text):
        return [line for line in self.lines if text in line]

    def wait_for(self, text, times=1):
        until(lambda: len(self.said(text)) >= times or not self._reader.is_alive())
        assert len(self.said(text)) >= times, self.lines

    def result(self):
        """Its exit code, and the object that --json printed."""
        code = self.popen.wait(PATIENCE)
        self._reader.join(PATIENCE)
        self._out.seek(0)
        text = self._out.read()
        assert text, self.lines
        return code, json.loads(text)

    def stop(self, how=signal.SIGINT):
        self.popen.send_signal(how)
        return self.result()

    def kill(self):
        self.popen.terminate()
        self.popen.send_signal(signal.SIGCONT)
        try:
            self.popen.wait(5)
        except subprocess.TimeoutExpired:
            self.popen.kill()
            self.popen.wait()
        self._out.close()
