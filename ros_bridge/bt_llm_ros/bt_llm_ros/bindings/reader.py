"""Reading a bindings file, with those that it includes."""

import math
import os
from collections import Counter
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy
from rclpy.validate_topic_name import validate_topic_name

from bt_llm import InvalidInputError
from bt_llm.robot_api import DataFile, Pose, WorldView, unknown_name
from bt_llm_ros import BindingsSource
from bt_llm_ros.bindings.detector import DEFAULT_DETECTOR
from bt_llm_ros.bindings.file import Bindings, Frames, SkillBinding, Step, Timeouts, TopicBinding
from bt_llm_ros.bindings.goals import Goal
from bt_llm_ros.bindings.rules import RuleReader, failure_code
from bt_llm_ros.messages.reading import check_text
from bt_llm_ros.messages.types import interface, name_of

_MAX_FILES = 32
_KINDS = {"action": "action", "service": "srv", "publish": "msg", "listen": "msg"}
_ONLY_FOR = {
    "qos": ("publish", "listen"),
    "goal": ("action", "service", "publish"),
    "result": ("action", "service", "listen"),
    "shared": ("action",),
    "feedback": ("action",),
}
_SKILL_KEYS = {"steps", "unseen", "send_if_unseen", "timeouts"}
_PARTS = {"action": ("Goal", "Result"), "service": ("Request", "Response")}


def load_bindings(source: BindingsSource | DataFile, world: WorldView) -> Bindings:
    """Read bindings, and check them against the world and the installed message types."""
    return _Reader(_documents(source), world).bindings()


def load_frames(source: BindingsSource) -> Frames:
    """Read only the frames, of bindings that may not fit their world yet."""
    documents = _documents(source)
    return _frames(documents, _poses(documents))


def _documents(source: BindingsSource | DataFile) -> list[DataFile]:
    return _with_includes(source if isinstance(source, DataFile) else _open(source, Path()), [])


def _poses(documents: list[DataFile]) -> dict[str, Pose]:
    return {x: each.pose("poses", x) for each in documents for x in each.data.get("poses") or ()}


def _frames(documents: list[DataFile], poses: Mapping[str, Pose]) -> Frames:
    usual = Counter(pose.frame for pose in poses.values()).most_common(1)
    given = {k: v for each in documents for k, v in each.data.get("frames", {}).items()}
    return replace(Frames(usual[0][0] if usual else None), **given)


def _constant(document: DataFile, value: Any, *location: str) -> Any:
    """Return a constant, in which each mapping with a frame and a position is a pose."""
    if not isinstance(value, Mapping):
        return value
    if value.keys() >= {"frame", "position"}:
        return document.pose(*location)
    return {key: _constant(document, each, *location, key) for key, each in value.items()}


def _open(name: BindingsSource, folder: Path) -> DataFile:
    shipped = {file.stem: file for file in sorted(Path(__file__).with_name("shipped").iterdir())}
    path = shipped.get(os.fspath(name), folder / os.path.expanduser(name))
    if not os.path.exists(path) and not path.suffix:
        cause = unknown_name("shipped bindings file", os.fspath(name), shipped)
        raise InvalidInputError(f"{cause} (or give a file's path)")
    return DataFile.read(path)


def _with_includes(document: DataFile, opened: list[DataFile]) -> list[DataFile]:
    """Return a file after all that it includes. A later one overrides an earlier one."""
    document.validate("bindings")
    opened.append(document)
    documents = []
    for index, name in enumerate(document.data.get("include", ())):
        with document.at("include", index):
            if len(opened) >= _MAX_FILES:
                raise InvalidInputError(f"it includes itself, or over {_MAX_FILES} files")
            included = _open(name, Path(document.source).parent)
        documents += _with_includes(included, opened)
    return [*documents, document]


class _Reader:
    def __init__(self, documents: list[DataFile], world: WorldView) -> None:
        self._documents = documents
        self._world = world
        limits = (pair for each in documents for pair in each.data.get("timeouts", {}).items())
        self._timeouts = Timeouts(**dict(limits))
        self._poses, self._constants = _poses(documents), dict[str, Any]()
        self._detector = DEFAULT_DETECTOR
        for document in documents:
            with document.at("detector"):
                entry = document.data.get("detector", {})
                self._detector = self._detector.with_overrides(entry, self._world)
            for name, value in document.data.get("constants", {}).items():
                self._constants[name] = _constant(document, value, "constants", name)
        self._constants["poses"] = self._poses
        self._skills = self._merged("skills")

    def bindings(self) -> Bindings:
        skills = {name: self._skill(name, *each) for name, each in self._skills.items()}
        topics = tuple(self._topic(name, *each) for name, each in self._merged("topics").items())
        frames = _frames(self._documents, self._poses)
        bindings = Bindings(skills, topics, self._poses, frames, self._timeouts)
        with self._documents[-1].at():
            _check_types([*(x for x in bindings.steps if x.kind in _ONLY_FOR["qos"]), *topics])
        return bindings

    def _merged(self, section: str) -> dict[str, tuple[dict[str, Any], dict[str, DataFile]]]:
        """Return each entry's keys, the last file's winning, and the file that each is from."""
        merged: dict[str, tuple[dict[str, Any], dict[str, DataFile]]] = {}
        for document in self._documents:
            for name, entry in document.data.get(section, {}).items():
                keys, origins = merged.get(name, ({}, {}))
                if entry is None:
                    merged.pop(name, None)
                else:
                    origins = origins | dict.fromkeys(["", *entry], document)
                    merged[name] = _overlaid_binding(keys, entry), origins
        return merged

    def _skill(self, name: str, entry: dict[str, Any], files: dict[str, DataFile]) -> SkillBinding:
        location = "skills", name
        with files[""].at(*location):
            if name not in self._world.skills:
                raise InvalidInputError(unknown_name("skill", name, self._world.skills))
            if "steps" in entry and (misplaced := entry.keys() - _SKILL_KEYS):
                raise InvalidInputError(f"with `steps`, {min(misplaced)!r} belongs in a step")
        timeouts = replace(self._timeouts, **entry.get("timeouts", {}))
        steps: list[Step] = []
        for label, keys in entry.get("steps", {"": entry}).items():
            if keys is None:
                continue
            where = (*location, "steps", label) if "steps" in entry else location
            origins = {"": files["steps"]} if "steps" in entry else files
            with origins[""].at(*where):
                keys = self._with_likeness(keys, ())
                if keys.get("owed_after") not in (None, *(step.label for step in steps)):
                    raise InvalidInputError(f"there is no earlier step {keys['owed_after']!r}")
            steps.append(self._step(name, label, keys, origins, where, timeouts))
        with files.get("unseen", files[""]).at(*location):
            if not steps:
                raise InvalidInputError("it needs at least one step")
            unseen = failure_code(entry["unseen"], self._world) if "unseen" in entry else None
        return SkillBinding(
            name, tuple(steps), unseen, entry.get("send_if_unseen", False), timeouts
        )

    def _with_likeness(self, keys: dict[str, Any], seen: tuple[str, ...]) -> dict[str, Any]:
        """Return a step's keys laid over those of the step that it is `like`."""
        if (like := keys.get("like")) is None:
            return keys
        steps = {
            f"{skill}.{label}": step
            for skill, (entry, _) in self._skills.items()
            for label, step in entry.get("steps", {}).items()
        }
        if like not in steps or like in seen:
            raise InvalidInputError(unknown_name("other step", like, steps.keys() - seen))
        other = self._with_likeness(steps[like], (*seen, like))
        return _overlaid_binding({k: v for k, v in other.items() if k != "owed_after"}, keys)

    def _step(
        self,
        skill: str,
        label: str,
        entry: dict[str, Any],
        files: dict[str, DataFile],
        location: tuple[str, ...],
        timeouts: Timeouts,
    ) -> Step:
        def at(key: str = "") -> Any:
            return files.get(key, files[""]).at(*location, *[key] * (key in entry))

        with at():
            kind = _kind_of(entry)
        with at(kind):
            _check_name(entry[kind])
        with at("type"):
            type_ = interface(entry["type"], _KINDS[kind])
        sent, received = [getattr(type_, part) for part in _PARTS.get(kind, ())] or [type_] * 2
        with at("goal"):
            fields, frame = entry.get("goal", {}), entry.get("frame")
            goal = Goal(sent, fields, skill, self._constants, self._world, frame)
        if feedback := entry.get("feedback", ""):
            with at("feedback"):
                check_text(feedback, type_.Feedback)
        document, params = files.get("result", files[""]), self._world.skills[skill]
        reader = RuleReader(document, received, self._world, params, self._detector)
        usual = "reliable" if kind == "publish" else "best_effort"
        return Step(
            label=label,
            kind=kind,
            name=entry[kind],
            type=type_,
            qos=_qos(entry.get("qos", {}), reliability=usual),
            goal=goal,
            rules=reader.rules((*location, "result"), entry.get("result", [])),
            feedback=feedback,
            timeouts=replace(timeouts, **entry.get("timeouts", {})),
            is_shared=entry.get("shared", False),
            owed_after=entry.get("owed_after"),
        )

    def _topic(self, name: str, entry: dict[str, Any], files: dict[str, DataFile]) -> TopicBinding:
        with files[""].at("topics", name):
            if not entry.keys() >= {"topic", "type", "reports"}:
                raise InvalidInputError("it needs a topic, a type and reports")
            _check_name(entry["topic"])
            type_ = interface(entry["type"], "msg")
        reader = RuleReader(files["reports"], type_, self._world, {}, self._detector)
        rules = reader.rules(("topics", name, "reports"), entry["reports"])
        qos = _qos(entry.get("qos", {}), reliability="best_effort")
        stale_after = entry.get("stale_after", math.inf)
        return TopicBinding(entry["topic"], type_, qos, stale_after, rules, name, entry["reports"])


def _overlaid(earlier: Any, later: Any) -> Any:
    """Merge mappings at every depth, so that to set a gripper's effort keeps its position."""
    if not (isinstance(earlier, Mapping) and isinstance(later, Mapping)):
        return later
    both = {**earlier, **{key: _overlaid(earlier.get(key), value) for key, value in later.items()}}
    return {key: value for key, value in both.items() if value is not None}


def _overlaid_binding(earlier: dict[str, Any], later: Mapping[str, Any]) -> dict[str, Any]:
    """Overlay a skill, a step or a topic. What was for another kind or another type is dropped."""
    if any(kind in later and kind not in earlier for kind in (*_KINDS, "steps")):
        earlier = {}
    elif later.get("type", earlier.get("type")) != earlier.get("type"):
        outdated = ("feedback", "goal") if "goal" in later else ("feedback",)
        earlier = {key: value for key, value in earlier.items() if key not in outdated}
    both: dict[str, Any] = _overlaid(earlier, later)
    for label, step in (later.get("steps") or {}).items():
        if step is not None:
            both["steps"] = {**both["steps"], label: _overlaid_step(earlier, label, step)}
    return both


def _overlaid_step(skill: Mapping[str, Any], label: str, later: dict[str, Any]) -> dict[str, Any]:
    earlier = skill.get("steps", {}).get(label, {})
    if "like" in earlier:  # its kind and its type are yet to come from the other step
        both: dict[str, Any] = _overlaid(earlier, later)
        return both
    return _overlaid_binding(earlier, later)


def _kind_of(entry: Mapping[str, Any]) -> str:
    kinds = [kind for kind in _KINDS if kind in entry]
    if len(kinds) != 1 or "type" not in entry:
        raise InvalidInputError(f"it needs a type, and one of {', '.join(_KINDS)}")
    for key in (
        key for key, takers in _ONLY_FOR.items() if key in entry and kinds[0] not in takers
    ):
        raise InvalidInputError(f"{key!r} does not go with {kinds[0]!r}")
    return kinds[0]


def _check_types(users: list[Step | TopicBinding]) -> None:
    types: dict[str, Any] = {}
    for each in users:
        if (other := types.setdefault(each.name, each.type)) is not each.type:
            both = f"{name_of(other)} and {name_of(each.type)}"
            raise InvalidInputError(f"the topic {each.name} is bound with two types, {both}")


def _check_name(name: str) -> None:
    try:
        validate_topic_name(name)
    except Exception as error:
        raise InvalidInputError(
            f"{name[:80]!r} is no ROS name: {str(error).splitlines()[0]}"
        ) from None


def _qos(entry: Mapping[str, Any], *, reliability: str) -> Any:
    """Return a QoS profile. Best effort hears any publisher, but no latched message."""
    durability = entry.get("durability", "volatile")
    if durability == "transient_local":
        reliability = "reliable"
    return QoSProfile(
        depth=int(entry.get("depth", 10)),
        reliability=ReliabilityPolicy[entry.get("reliability", reliability).upper()],
        durability=DurabilityPolicy[durability.upper()],
    )
