"""A ROS node and its clock, spun by the thread that ticks.

No other thread touches the node, so no callback races with a tick, and nothing spins on at exit.
"""

import time
from collections.abc import Callable, Sequence
from typing import Any

from rclpy.callback_groups import ReentrantCallbackGroup
from rclpy.context import Context
from rclpy.executors import SingleThreadedExecutor, TimeoutException
from rclpy.node import Node

from bt_llm import InvalidInputError
from bt_llm.robot_api import signals_deferred

_MAX_CALLBACKS = 200  # in one go, so that a flood of messages cannot hold up a tick
_FRESH_SECONDS = 0.002  # for which a look at the network stands, so that quick ticks share one


class RosClock:
    """The seconds since the node first had a time. It follows use_sim_time, but never goes back."""

    tick_period = 0.01

    def __init__(self, node: Any) -> None:
        self._clock = node.get_clock()
        self._origin = self._latest = 0  # nanoseconds; simulated time is 0 until it is published
        self._has_time, self._moved_at = False, time.monotonic()

    @property
    def has_time(self) -> bool:
        """Whether the clock has a time yet. Simulated time has none until it is published."""
        return self.now() > 0 or self._has_time

    def now(self) -> float:
        latest: int = self._clock.now().nanoseconds
        if latest < self._latest or not self._has_time:  # as when a simulator is reset
            self._origin += latest - self._latest
        if latest != self._latest:
            self._latest, self._has_time, self._moved_at = latest, True, time.monotonic()
        return (latest - self._origin) / 1e9

    def time_of(self, stamp: Sequence[int]) -> float:
        """Convert a message's stamp, in seconds and nanoseconds, to this clock's time."""
        return self.now() + (stamp[0] * 10**9 + stamp[1] - self._latest) / 1e9

    def stalled_seconds(self) -> float:
        """Return the real seconds since the time last moved."""
        return time.monotonic() - self._moved_at if self.has_time else 0

    def alarm(self, time: float) -> None:
        pass

    def idle(self, at_most: float) -> None:
        pass


class _NeverExecuted(ReentrantCallbackGroup):  # type: ignore[misc]
    """Keeps its members out of the executor's wait set."""

    def can_execute(self, entity: Any) -> bool:
        return False


class Link:
    """A node with its own ROS context and executor, so that several can share a process."""

    def __init__(self, name: str, ros_args: Sequence[str]) -> None:
        self._context = Context()
        try:
            self._context.init(args=["--ros-args", *ros_args], initialize_logging=True)
            self.node = Node(name, context=self._context)
        except Exception as error:  # rclpy has a class of its own for each wrong argument
            self._context.try_shutdown()
            raise InvalidInputError(f"ROS cannot start: {str(error).strip()}") from None
        self._executor = SingleThreadedExecutor(context=self._context)
        self._executor.add_node(self.node)
        self.clock = RosClock(self.node)
        self.drained_at = self.clock.now()  # a message that waits now came no earlier
        self.after_spin: list[Callable[[], None]] = []  # with or without a task
        self.quiet: set[Any] = set()  # the clients whose answers are no reason for a tick
        self._spun_at = 0.0
        self._polled: list[Any] = []
        self._never = _NeverExecuted()

    @property
    def is_open(self) -> bool:
        """Whether ROS is still running."""
        return bool(self._context.ok())

    def resolve(self, name: str) -> str:
        """Return a name after remapping, which not every distribution does for an action."""
        return str(self.node.resolve_topic_name(name))

    def poll(self, message_type: Any, name: str, keep: Callable[[bytes], None], qos: Any) -> None:
        """Subscribe to a topic whose messages are no news, and are taken raw after each spin.

        The executor would build its whole wait set anew for each of them.
        """
        options = {"callback_group": self._never, "raw": True}
        self._polled.append(self.node.create_subscription(message_type, name, keep, qos, **options))

    def spin(self, seconds: float) -> None:
        """Wait up to `seconds` for news, then run all the callbacks that are ready."""
        if not seconds and time.monotonic() < self._spun_at + _FRESH_SECONDS:
            return
        deadline = time.monotonic() + seconds
        # Inside rclpy's C code, Ctrl-C turns into a RuntimeError, and could lose an answer.
        with signals_deferred():
            for _ in range(_MAX_CALLBACKS):
                try:
                    handler, entity, _ = self._executor.wait_for_ready_callbacks(
                        timeout_sec=seconds
                    )
                except TimeoutException:
                    break
                handler()
                handler.result()
                is_news = entity is not None and entity not in self.quiet
                seconds = 0 if is_news or time.monotonic() > deadline else seconds
            self._take_polled()
            self.drained_at, self._spun_at = self.clock.now(), time.monotonic()
            for callback in self.after_spin:
                callback()

    def spin_for(self, seconds: float, step: float) -> None:
        """Go on spinning for that long, whatever news comes, with waits of up to `step`."""
        until = time.monotonic() + seconds
        while time.monotonic() < until:
            self.spin(step)

    def close(self) -> None:
        """Destroy the node, and shut its context down."""
        if self.is_open:
            self._executor.shutdown()
            self.node.destroy_node()
            self._context.shutdown()

    def _take_polled(self) -> None:
        for each in self._polled:
            with each.handle:
                for _ in range(_MAX_CALLBACKS):
                    if not (taken := each.handle.take_message(each.msg_type, True)):
                        break
                    each.callback(taken[0])
