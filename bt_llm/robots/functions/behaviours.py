"""A user's py_trees behaviour as a skill: set up, ticked, halted and shut down."""

import threading
import time
import traceback
from collections.abc import Callable, Mapping
from concurrent.futures import Future, TimeoutError
from contextlib import ExitStack, suppress
from typing import Any, Protocol, runtime_checkable

from py_trees.behaviour import Behaviour
from py_trees.common import Status

from bt_llm.errors import describe_error
from bt_llm.runtime.execution.remote import UnconfirmedStop
from bt_llm.runtime.robot import Outcome, WallClock

_SHUTDOWN_SECONDS = 5


class Progress:
    """What the thread of a call shares with the engine's."""

    def __init__(self) -> None:
        self.cancelled = threading.Event()
        self.feedback = ""
        self.is_setting_up = False  # so nothing moves, and nothing will once it is cancelled


class BehaviourSkill:
    """Ticks a behaviour, with all below it, for one call at a time. Its methods block."""

    def __init__(self, root: Behaviour, setup_options: Mapping[str, Any]) -> None:
        self._root, self._setup_options = root, setup_options
        self._shutdowns: ExitStack | None = None  # while it is set up
        self._in_use = threading.Lock()

    def run(self, progress: Progress) -> Outcome:
        """Tick until the behaviour ends or the call is cancelled, and return once it is at rest."""
        progress.is_setting_up = True
        with self._in_use:
            if self._shutdowns is None:
                self._between_callbacks(self._set_up).result()
            progress.is_setting_up = False
            broken_off: list[object] = []
            try:
                return self._tick(progress)
            except BaseException as error:
                # py_trees has not marked these as running, though they may have begun to move.
                frames = (frame for frame, _ in traceback.walk_tb(error.__traceback__))
                broken_off = [frame.f_locals.get("self") for frame in frames]
                raise
            finally:
                self._halt(broken_off)

    def shut_down(self) -> None:
        """Undo the setup, unless a call is stuck in the behaviour. The next call sets up again."""
        if self._in_use.acquire(blocking=False):
            shutdowns, self._shutdowns = self._shutdowns, None
            self._in_use.release()
            if shutdowns:
                try:
                    # An executor that has stopped would never come to it.
                    with suppress(TimeoutError):
                        self._between_callbacks(shutdowns.close).result(_SHUTDOWN_SECONDS)
                except Exception:  # it must hide neither a move that was made nor a failed halt
                    traceback.print_exc()

    def _set_up(self) -> None:
        with ExitStack() as shutdowns:
            for node in self._root.iterate():
                node.setup(**self._setup_options)
                shutdowns.callback(node.shutdown)
            self._shutdowns = shutdowns.pop_all()

    def _between_callbacks(self, work: Callable[[], None]) -> Future[None]:
        """Do the work in the executor of the setup's ROS node, or at once if there is none.

        An rclpy executor can crash if another thread makes or destroys an action client.
        """
        future = Future[None]()

        def task() -> None:
            try:
                work()
                future.set_result(None)
            except Exception as error:
                future.set_exception(error)

        if executor := getattr(self._setup_options.get("node"), "executor", None):
            executor.create_task(task)
        else:
            task()
        return future

    def _tick(self, progress: Progress) -> Outcome:
        root = self._root
        while not progress.cancelled.is_set():
            root.tick_once()
            progress.feedback = (root.tip() or root).feedback_message or root.feedback_message
            if root.status != Status.RUNNING:
                facts = getattr(root, "facts", None)
                if root.status == Status.SUCCESS:
                    return Outcome(facts=facts)
                return Outcome("failed", progress.feedback or f"{root.name} failed", facts)
            progress.cancelled.wait(WallClock.tick_period)
        return Outcome("cancelled")

    def _halt(self, broken_off: list[object]) -> None:
        """Stop each node by itself, children first, so that none that fails to keeps another on."""
        nodes, errors = list(self._root.iterate()), []
        for node in nodes:
            if node.status == Status.RUNNING or any(node is each for each in broken_off):
                try:
                    node.stop(Status.INVALID)
                except Exception as error:
                    errors.append(f"halting {node.name} raised {describe_error(error)}")
        _await_goals([node for node in nodes if isinstance(node, _ActionClient)])
        if errors:
            raise UnconfirmedStop("not_stopped", errors[0])


@runtime_checkable
class _ActionClient(Protocol):
    """An action client of py_trees_ros that has been ticked."""

    send_goal_future: Any
    goal_handle: Any
    result_status: int | None

    def send_cancel_request(self) -> None: ...


def _await_goals(clients: list[_ActionClient]) -> None:
    """Cancel the ROS goals that are still under way, and wait until they have ended.

    A halted py_trees_ros client does not wait, and lets a goal run on if the server had yet to
    accept it.
    """
    asked: list[_ActionClient] = []
    while clients := list(filter(_is_under_way, clients)):
        for client in clients:
            if client.goal_handle is not None and client not in asked:
                asked.append(client)
                client.send_cancel_request()
        time.sleep(WallClock.tick_period)


def _is_under_way(client: _ActionClient) -> bool:
    if client.send_goal_future is None or client.result_status is not None:
        return False
    return client.goal_handle is None or bool(client.goal_handle.accepted)
