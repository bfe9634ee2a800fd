"""The names, poses and bindings that `bt-llm ros-sim` shares with a client that has no bindings."""

import zlib
from typing import Any

from bt_llm.robot_api import DataFile, Pose, WorldView
from bt_llm_ros.messages.types import interface

SKILL_ACTION = "bt_llm_sim/skill"
FACTS_TOPIC = "bt_llm_sim/facts"
NAVIGATE_TYPE = "nav2_msgs/action/NavigateToPose"
# The clock is in the simulator's namespace, so that several can run at once.
CLIENT_ARGS = ("--ros-args", "-p", "use_sim_time:=true", "-r", "/clock:=clock")

_SPACING = 3.0
_COLUMNS = 6


def has_standard_skills(world: WorldView) -> bool:
    """Return whether Nav2's and the arm's actions fit. Other domains use the generic action."""
    wanted = {
        "navigate": ["place"],
        "detect": ["place"],
        "pick": ["item"],
        "place": ["item", "place"],
    }
    found = {name: list(params) for name, params in world.skills.items() if name in wanted}
    declared = {*world.types, *world.predicates, *world.quantities}
    return found == wanted and declared >= {"item", "place", "at", "robot_at", "pose"}


def nav2_has_error_msg() -> bool:
    """Return whether the installed NavigateToPose has an error message, which Humble's lacks."""
    return "error_msg" in interface(NAVIGATE_TYPE, "action").Result.get_fields_and_field_types()


def place_poses(world: WorldView) -> dict[str, Pose]:
    """Return the places' poses: a grid in a frame that no real robot or other world has."""
    places = sorted(world.members.get("place", ()))
    frame = f"bt_llm_sim_{zlib.crc32(repr(places).encode()):08x}"
    cells = (divmod(index, _COLUMNS) for index in range(len(places)))
    poses = (Pose(frame, (_SPACING * (x + 1), _SPACING * y, 0.0)) for y, x in cells)
    return dict(zip(places, poses, strict=True))


def bindings(world: WorldView) -> DataFile:
    """Return the simulator's bindings. They depend on the world's names, but not on its faults."""
    generic = {
        "action": SKILL_ACTION,
        "type": "bt_llm_interfaces/action/Skill",
        "goal": {"skill": "$skill", "arguments": "$arguments"},
        "result": [{"fail": "$code", "message": "$message", "facts": ["$facts"]}],
    }
    skills: dict[str, Any] = dict.fromkeys(world.skills, generic)
    facts = {
        "topic": FACTS_TOPIC,
        "type": "bt_llm_interfaces/msg/Facts",
        "qos": {"reliability": "reliable", "depth": 100},
        "reports": [{"facts": ["$facts"]}],
    }
    data = {"version": 1, "skills": skills, "topics": {"facts": facts}}
    if has_standard_skills(world):
        data |= {"poses": {name: pose.data for name, pose in place_poses(world).items()}}
        data["include"] = ["nav2", "detections", "arm"]
        data["frames"] = {"robot": None}  # any on /tf is that of another robot
        # The simulator decides what a pick comes to, and counts it, even of a thing that is gone.
        pick = {"send_if_unseen": True}
        skills |= {"navigate": _navigation(world), "pick": pick, "place": {}}
    return DataFile("ros-sim's bindings", data)


def _navigation(world: WorldView) -> dict[str, Any]:
    """Return navigate's binding, which takes any of the world's codes from the error message."""
    if not nav2_has_error_msg():
        return {}
    codes = [*world.failure_codes, "impossible"]
    named = [{"when": {"error_msg": code}, "fail": code} for code in codes]
    return {"result": [*named, {"status": "aborted", "fail": "failed", "message": "$error_msg"}]}
