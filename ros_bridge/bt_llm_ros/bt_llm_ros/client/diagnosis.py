"""Why a binding finds nobody, as far as the ROS graph tells."""

from typing import Any

from rclpy.qos import DurabilityPolicy, ReliabilityPolicy

from bt_llm.robot_api import short_list
from bt_llm_ros.messages.types import name_of

_SEND_GOAL, _GOAL_TYPE = "/_action/send_goal", "_SendGoal"


def no_server(node: Any, name: str, wanted: Any, *, is_action: bool) -> str:
    """Return that nobody answers, with any server of another type or under another name."""
    suffix, part = (_SEND_GOAL, _GOAL_TYPE) if is_action else ("", "")
    ours, graph = name_of(wanted) + part, dict(node.get_service_names_and_types())
    if others := [x.removesuffix(part) for x in graph.get(name + suffix, ()) if x != ours]:
        return f"{name} has the type {short_list(others)}, and not {name_of(wanted)}"
    names = [x.removesuffix(suffix) for x, types in graph.items() if ours in types]
    served = (x for x in names if is_action and node.count_publishers(f"{x}/_action/status"))
    return f"nobody answers at {name}{_hint([x for x in served if x != name])}"


def no_publisher(node: Any, name: str, wanted: Any, qos: Any) -> str | None:
    """Return why no publisher of a topic can be heard, or None if one can."""
    if not (publishers := node.get_publishers_info_by_topic(name)):
        names = (x for x, types in node.get_topic_names_and_types() if name_of(wanted) in types)
        return f"{name} has no publisher{_hint([x for x in names if node.count_publishers(x)])}"
    causes = [_mismatch(name, wanted, each, each.qos_profile, qos) for each in publishers]
    return causes[0] if all(causes) else None


def no_subscriber(node: Any, name: str, wanted: Any, qos: Any) -> str:
    """Return why nobody hears a topic."""
    subscribers = node.get_subscriptions_info_by_topic(name)
    causes = (_mismatch(name, wanted, each, qos, each.qos_profile) for each in subscribers)
    return next(filter(None, causes), f"nobody hears {name}")


def _mismatch(name: str, wanted: Any, peer: Any, offered: Any, requested: Any) -> str | None:
    if peer.topic_type != name_of(wanted):
        return f"{name} has the type {peer.topic_type}, and not {name_of(wanted)}"
    for policy, weak, strong in (
        ("reliability", ReliabilityPolicy.BEST_EFFORT, ReliabilityPolicy.RELIABLE),
        ("durability", DurabilityPolicy.VOLATILE, DurabilityPolicy.TRANSIENT_LOCAL),
    ):
        if (getattr(offered, policy), getattr(requested, policy)) == (weak, strong):
            theirs = getattr(peer.qos_profile, policy).name.lower()
            return f"the QoS of {name} does not fit: set qos.{policy} to {theirs}"
    return None


def _hint(names: list[str]) -> str:
    return f" ({short_list(names)} has that type)" if names else ""
