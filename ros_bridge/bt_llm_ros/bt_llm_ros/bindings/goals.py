"""Filling a goal message from a skill's arguments, named poses and readings."""

import json
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cache
from typing import Any

from bt_llm import InvalidInputError
from bt_llm.robot_api import Pose, Template, WorldView, normalize_name, short_list, unknown_name
from bt_llm_ros.messages.writing import ABSENT, build

_ENTRY = re.compile(r"(?P<table>\w+)\[(?P<key>.+)\]")
_SAMPLES = {
    "pose": Pose("map", (0, 0, 0)),
    "number": 0.5,
    "integer": 0,
    "text": "",
    "string": "",
    "boolean": False,
}


class NoEntry(InvalidInputError):
    """A table has nothing for an argument."""


@dataclass(frozen=True)
class Sources:
    """All that a field can be filled from, when the goal is sent."""

    args: Mapping[str, Any]
    reading: Callable[[str], Pose | float | str | None]
    stamp: tuple[int, int]
    in_frame: Callable[[Pose, str], Pose]


class Goal:
    """The `goal` of a skill's binding: a message's fields, in which $name stands for a value."""

    def __init__(
        self,
        message_type: Any,
        fields: Mapping[str, Any],
        skill: str,
        constants: Mapping[str, Any],
        world: WorldView,
        frame: str | None,
    ) -> None:
        """Build the message once from sample values, so that a misfit shows before any move.

        `constants` has the table `poses` too. With a `frame`, each pose is sent in that.
        """
        self._type = message_type
        self._fields = fields
        self._skill = skill
        self._constants = constants
        self._readings: dict[str, Template] = {}
        self.constant_frames: set[str] = set()  # of the poses that the file gives it
        self.frame = _filled(frame, self._constant)
        if not isinstance(self.frame, str | None):
            raise InvalidInputError(f"{frame} must be the name of a frame")
        build(message_type, _filled(fields, lambda name: self._sample(name, world)))

    @property
    def reading_names(self) -> set[str]:
        """The names of the readings that it needs, such as `pose`."""
        return {reading.name for reading in self._readings.values()}

    def readings(self, args: Mapping[str, Any]) -> dict[str, str]:
        """Return each reading that the goal needs, such as pose(cup), with its name, `pose`."""
        return {reading.fill(args): reading.name for reading in self._readings.values()}

    def message(self, sources: Sources) -> Any:
        """Return the message to send. Raises InvalidInputError if a value does not fit."""

        @cache  # so that a header and a pose come from one transform
        def value_of(name: str) -> Any:
            value = self._value(name, sources)
            is_moved = self.frame and isinstance(value, Pose)
            return sources.in_frame(value, self.frame) if is_moved else value

        return build(self._type, _filled(self._fields, value_of))

    def _value(self, name: str, sources: Sources) -> Any:
        args = sources.args
        if name in args:
            return args[name]
        if name in self._readings:
            value = sources.reading(self._readings[name].fill(args))
            return ABSENT if value is None else value
        if entry := _ENTRY.fullmatch(name):
            return self._entry(entry["table"], args.get(entry["key"], entry["key"]))
        builtins = self._builtins(args, sources.stamp)
        return builtins[name] if name in builtins else self._constant(name)

    def _constant(self, name: str) -> Any:
        if name not in self._constants:
            raise InvalidInputError(unknown_name("constant", name, self._constants))
        if self._constants[name] is None:
            missing = short_list(key for key, value in self._constants.items() if value is None)
            raise InvalidInputError(f"your robot's {missing} must be given under `constants`")
        value = self._constants[name]
        entries = value.values() if isinstance(value, Mapping) else [value]
        self.constant_frames.update(each.frame for each in entries if isinstance(each, Pose))
        return value

    def _entry(self, name: str, key: str) -> Any:
        """Return an entry of a table. Any other constant stands for all of its entries."""
        if not isinstance(table := self._constant(name), Mapping):
            return table
        if key not in table:
            raise NoEntry(f"`{name}` has no entry for {key}")
        return table[key]  # a pose has no stamp, which tf2 takes for the latest

    def _builtins(self, args: Mapping[str, Any], stamp: tuple[int, int]) -> dict[str, Any]:
        return {
            "skill": self._skill,
            "arguments": json.dumps(args, ensure_ascii=False),
            "now": {"sec": stamp[0], "nanosec": stamp[1]},
        }

    def _sample(self, name: str, world: WorldView) -> Any:
        """Check a $name, note it if it is a reading, and return a value of its type."""
        params, builtins = world.skills[self._skill], self._builtins({}, (0, 0))
        if name in params:
            kind = params[name]
            return "" if isinstance(kind, str) else _SAMPLES.get(str(kind.get("type")), ABSENT)
        if entry := _ENTRY.fullmatch(name):
            return self._sample_entry(entry["table"], entry["key"], world)
        if "(" in name:
            self._readings[name] = reading = world.subject(name, params, only="reading")
            return _SAMPLES[world.quantities[reading.name].value]
        if name not in (known := [*params, *builtins, *self._constants]):
            raise InvalidInputError(unknown_name("parameter", name, known))
        return builtins[name] if name in builtins else self._constant(name)

    def _sample_entry(self, name: str, key: str, world: WorldView) -> Any:
        params, table = world.skills[self._skill], self._constant(name)
        if not isinstance(table, Mapping):
            return table
        if key not in params and key not in table:
            raise InvalidInputError(unknown_name(name.removesuffix("s"), key, [*params, *table]))
        kind = params.get(key)
        things = world.members.get(kind, ()) if isinstance(kind, str) else ()
        if missing := [thing for thing in things if thing not in table]:
            hint = "; `bt-llm ros-teach PLACE` stores one" if name == "poses" else ""
            raise InvalidInputError(f"`{name}` lacks {short_list(missing)}{hint}")
        return (
            _SAMPLES["pose"]
            if name == "poses"
            else table.get(key, next(iter(table.values()), ABSENT))
        )


def _filled(template: Any, value_of: Callable[[str], Any]) -> Any:
    if isinstance(template, Mapping):
        return {key: _filled(value, value_of) for key, value in template.items()}
    if isinstance(template, list):
        return [_filled(value, value_of) for value in template]
    if isinstance(template, str) and template.startswith("$"):
        return template[1:] if template.startswith("$$") else value_of(normalize_name(template[1:]))
    return template
