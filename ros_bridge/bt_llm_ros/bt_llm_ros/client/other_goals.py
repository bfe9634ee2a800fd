"""Other clients' goals, as an action's status topic shows them."""

from collections import deque
from collections.abc import Callable
from functools import cached_property
from typing import Any, NamedTuple

from action_msgs.msg import GoalStatus, GoalStatusArray
from rclpy.qos import DurabilityPolicy, QoSProfile
from rclpy.serialization import deserialize_message

from bt_llm_ros.link import Link

_HISTORY = 20
_HEAD_BYTES, _GOAL_BYTES = 16, 28  # of a serialised message; any more is somebody else's goal
_GOING_ON = (GoalStatus.STATUS_ACCEPTED, GoalStatus.STATUS_EXECUTING)
_UNDER_WAY = (*_GOING_ON, GoalStatus.STATUS_CANCELING)


class _Listed(NamedTuple):
    status: int
    accepted_at: tuple[int, int]  # by the server's clock


class _Listing:
    """One message, which is decoded only if it must be: a server may list hundreds of goals."""

    def __init__(self, raw: bytes, prefix: bytes) -> None:
        self._raw = raw
        self.may_have_others = len(raw) - _GOAL_BYTES * raw.count(prefix) > _HEAD_BYTES

    @cached_property
    def goals(self) -> dict[bytes, _Listed]:
        goals = {}
        for goal in deserialize_message(self._raw, GoalStatusArray).status_list:
            key, stamp = bytes(goal.goal_info.goal_id.uuid), goal.goal_info.stamp
            goals[key] = _Listed(goal.status, (stamp.sec, stamp.nanosec))
        return goals


class OtherGoals:
    """Tells whether somebody else uses the server. Our own goals' ids begin with `prefix`."""

    def __init__(self, link: Link, action: str, prefix: bytes) -> None:
        self.topic = f"{action}/_action/status"
        self._prefix = prefix
        self._history: deque[_Listing] = deque(maxlen=_HISTORY)
        self._has_acted = False
        self._adopted: dict[bytes, Callable[[], object]] = {}
        qos = QoSProfile(depth=_HISTORY, durability=DurabilityPolicy.TRANSIENT_LOCAL)
        link.poll(GoalStatusArray, self.topic, self._keep, qos)

    def adopt(self, key: bytes, cancel: Callable[[], object]) -> None:
        """Call `cancel` whenever this goal of an earlier process is listed as going on."""
        self._adopted[key] = cancel

    def under_way(self) -> list[bytes]:
        """Return the ids of others' goals that had not ended by the latest message."""
        may_be_any = self._history and self._history[-1].may_have_others
        goals = self._history[-1].goals if may_be_any else {}
        return [key for key in goals if self._is_foreign(key) and not _has_ended(key, goals)]

    def take_activity(self) -> bool:
        """Return whether another's goal has begun or ended since the last call."""
        has_acted, self._has_acted = self._has_acted, False
        return has_acted

    def shows_end_of(self, goal_id: Any) -> bool:
        """Return whether the topic has caught up with a goal's result, which may travel faster."""
        key = bytes(goal_id.uuid)
        listing = next((x.goals for x in reversed(self._history) if key in x.goals), {})
        return _has_ended(key, listing)

    def displaced(self, goal_id: Any) -> bool:
        """Return whether another's goal took the place of ours, once the topic shows its end.

        That goal is under way, or came after ours and did not end before it. So one that the server
        turned down meanwhile does not count.
        """
        ours = bytes(goal_id.uuid)
        history = [listing.goals for listing in self._history]
        end = next(index for index, goals in enumerate(history) if _has_ended(ours, goals))
        before, began = history[end - 1] if end else {}, history[end][ours].accepted_at
        return any(
            not _has_ended(key, goals)
            or (goal.accepted_at >= began and not _has_ended(key, before))
            for goals in history[end:]
            for key, goal in goals.items()
            if self._is_foreign(key)
        )

    def saw_cancel_of(self, goal_id: Any) -> bool:
        """Return whether the server began to cancel the goal, which it may then have aborted."""
        listed = (listing.goals.get(bytes(goal_id.uuid)) for listing in self._history)
        return any(goal and goal.status == GoalStatus.STATUS_CANCELING for goal in listed)

    def _is_foreign(self, key: bytes) -> bool:
        return not key.startswith(self._prefix)

    def _before_ours(self, goals: dict[bytes, _Listed]) -> dict[bytes, _Listed]:
        """Return the first message's goals that are old news. It may come after our own goal."""
        ours = [goal.accepted_at for key, goal in goals.items() if not self._is_foreign(key)]
        return {k: x for k, x in goals.items() if not ours or x.accepted_at < min(ours)}

    def _keep(self, raw: bytes) -> None:
        latest = _Listing(raw, self._prefix)
        goals = latest.goals if latest.may_have_others else {}
        known = self._history[-1].goals if goals and self._history else self._before_ours(goals)
        self._history.append(latest)
        self._has_acted |= any(self._is_foreign(x) and not _has_ended(x, known) for x in goals)
        for key, cancel in self._adopted.items():
            if key in goals and goals[key].status in _GOING_ON:
                cancel()


def _has_ended(key: bytes, goals: dict[bytes, _Listed]) -> bool:
    return key in goals and goals[key].status not in _UNDER_WAY
