"""`bt-llm ros-init`: a first domain, world and bindings for what a survey has found."""

import json
import re
from collections import defaultdict
from pathlib import Path
from textwrap import indent

from bt_llm import InvalidInputError
from bt_llm.robot_api import DataFile, format_name
from bt_llm_ros.bindings.detector import fold_label
from bt_llm_ros.messages.types import interface, plain_kind
from bt_llm_ros.setup.survey import BATTERY, DETECTIONS, Interface, Survey
from bt_llm_ros.setup.teaching import pose_entry

_GRIPPERS = {
    "control_msgs/action/ParallelGripperCommand": ("parallel_gripper", "moveit"),
    "control_msgs/action/GripperCommand": ("gripper", "moveit_gripper_command"),
}
_ARM_CONSTANTS = """\
# Your arm's. Nothing runs until each has a value, since no guess is safe.
arm_group:         # MoveIt's planning group, such as manipulator
arm_frame:         # a frame at the arm's base, such as base_link
tool_link:         # the link between the fingertips, whose z axis points out of the gripper
tool_orientation:  # of that link while it grasps, such as [1, 0, 0, 0] for pointing down
carry_pose:        # of that link while driving, such as {frame: base_link, position: [0.2, 0, 0.6]}
release_pose:      # where it lets go, such as {frame: base_link, position: [0.5, 0, 0.8]}
gripper_open:      # the gripper's position when open, such as 0.08
gripper_closed:    # and when closed, such as 0.0
gripper_effort:    # such as 20
"""
_SENSORS = {  # each with the field that has its value
    "std_msgs/msg/Bool": "data",
    "std_msgs/msg/Float32": "data",
    "std_msgs/msg/Float64": "data",
    "std_msgs/msg/Int32": "data",
    "sensor_msgs/msg/Range": "range",
    "sensor_msgs/msg/Temperature": "temperature",
}
_PARAMETERS = {"number": "{type: number}", "text": "{type: string}", "boolean": "{type: boolean}"}
_DOMAIN = {
    "types": "The kinds of things.",
    "predicates": "What can be true or false.",
    "readings": "What sensors measure.",
    "exclusive": "Of each line, only one fact is true at a time.",
    "skills": "What the robot can do. The engine plans with `requires` and `effects`.",
}
_BINDINGS = {
    "frames": "Where tf has the world and the robot.",
    "poses": "Where the robot stands at each place. `bt-llm ros-teach PLACE` adds one.",
    "constants": "Values that the included bindings use.",
    "skills": "Your robot's names. The rest of each binding comes from `include`.",
    "topics": "What the sensors report all the time.",
}
_MAX_LINES = 60  # of interfaces that are only listed


class FirstFiles:
    """Binds what it knows the meaning of. Any other skill is written as a comment, to be chosen."""

    def __init__(self, survey: Survey) -> None:
        self.notes: list[str] = []  # for the user: what was bound, and what is left to do
        self._survey, self._unbound = survey, list(survey.interfaces)
        self._parts = DataFile.read(Path(__file__).with_name("parts.yaml")).data
        self._domain, self._bindings = defaultdict[str, str](str), defaultdict[str, str](str)
        self._includes: list[str] = []
        self._things = ""
        self._taken = {"navigate", "detect", "pick", "place", "charge", "battery", "pose", "at"}
        has_battery = self._bind_battery()
        if self._bind_navigation():
            self._bind_grasping(has_camera=self._bind_camera())
            self._bind_docking(has_battery)
        for each in list(self._unbound):
            self._offer(each)

    def texts(self) -> dict[str, str]:
        """Return each file's name and content."""
        return {
            "domain.yaml": self._domain_text(),
            "world.yaml": self._world_text(),
            "bindings.yaml": self._bindings_text(),
        }

    def _find(self, *types: str) -> Interface | None:
        """Return an interface of one of these types, that with the shortest name."""
        found = (each for each in self._unbound if each.type in types)
        return min(found, key=lambda each: len(each.name), default=None)

    def _use(self, found: Interface, purpose: str) -> str:
        self._unbound.remove(found)
        self.notes.append(f"{purpose}: {found.name}")
        return found.name

    def _add(self, part: str, include: str | None = None) -> None:
        self._includes += filter(None, [include])
        for section, lines in self._parts.pop(part, {}).items():
            self._domain[section] += lines

    def _bind_navigation(self) -> bool:
        if not (found := self._find("nav2_msgs/action/NavigateToPose")):
            self.notes.append("No NavigateToPose was found, so no places or items are declared.")
            return False
        self._add("navigate", "nav2")
        self._bindings["skills"] += f"navigate: {{action: {self._use(found, 'navigate')}}}\n"
        if frames := self._survey.frames:
            self._bindings["frames"] = (
                f"world: {json.dumps(frames.world)}\nrobot: {json.dumps(frames.robot)}\n"
            )
        else:
            self.notes.append(
                "/tf has no base_link. In a namespace, try -r /tf:=tf -r /tf_static:=tf_static"
            )
        if pose := self._survey.pose:
            self._bindings["poses"] = f"start: {json.dumps(pose_entry(pose))}\n"
            self._things += "start: place  # where the robot stood\n"
        return True

    def _bind_camera(self) -> bool:
        if not (found := self._find(DETECTIONS)):
            return False
        self._add("items")
        self._add("detect", "detections")
        name = self._use(found, "detect")
        self._bindings["skills"] += f"detect: {{listen: {name}}}\n"
        self._bindings["topics"] += f"detections: {{topic: {name}}}\n"
        detections = (x for message in self._survey.samples[name] for x in message.detections)
        labels = {fold_label(x.hypothesis.class_id) for each in detections for x in each.results}
        for label in sorted(filter(re.compile(r"[a-z]\w{0,40}").fullmatch, labels))[:_MAX_LINES]:
            self._things += f"# {label}: item  # the detector has this class\n"
        return True

    def _bind_grasping(self, *, has_camera: bool) -> None:
        pick, place = (self._find(f"bt_llm_interfaces/action/{x}") for x in ("Pick", "Place"))
        arm, gripper = self._find("moveit_msgs/action/MoveGroup"), self._find(*_GRIPPERS)
        if pick and place and has_camera:
            include = "arm"
            lines = f"pick: {{action: {self._use(pick, 'pick')}}}\n"
            lines += f"place: {{action: {self._use(place, 'place')}}}\n"
        elif arm and gripper and has_camera:
            include, self._bindings["constants"] = _GRIPPERS[gripper.type][1], _ARM_CONSTANTS
            lines = "pick:  # its other steps, and those of `place`, are like these two\n  steps:\n"
            lines += f"    open: {{action: {self._use(gripper, 'the gripper')}}}\n"
            lines += f"    approach: {{action: {self._use(arm, 'the arm')}}}\n"
            self.notes.append("Fill in your arm's `constants` in bindings.yaml.")
        elif gripper and not arm:
            include, name = _GRIPPERS[gripper.type][0], self._use(gripper, "pick and place")
            lines = ""
            for skill, metres, state in (("pick", 0.0, "closed"), ("place", 0.08, "open")):
                position = [metres] if include == "parallel_gripper" else metres
                lines += f"{skill}:\n  action: {name}\n"
                lines += f"  goal: {{command: {{position: {position}}}}}  # when {state}\n"
            self.notes.append("Check the gripper's two positions in bindings.yaml.")
        else:
            return
        self._add("items")
        self._add("grasp", include)
        self._bindings["skills"] += lines

    def _bind_battery(self) -> str | None:
        if not (found := self._find(BATTERY)):
            return None
        self._add("battery", "battery")
        name = self._use(found, "battery")
        self._bindings["topics"] += f"battery:\n  topic: {name}\n"
        if all(not message.percentage > 1 for message in self._survey.samples[name]):
            return name
        scaled = "[{values: {battery(): {field: $percentage, scale: 1}}}]"
        self._bindings["topics"] += f"  reports: {scaled}  # this driver counts to 100\n"
        return None  # which the shipped docking cannot read

    def _bind_docking(self, battery: str | None) -> None:
        dock, undock = (self._find(f"nav2_msgs/action/{x}Robot") for x in ("Dock", "Undock"))
        if dock and undock and battery:
            self._add("charge", "nav2_docking")
            self._things += (
                "# home_dock: charger  # its name must be its id in Nav2's dock database\n"
            )
            self._bindings["skills"] += (
                f"charge:\n  steps:\n    dock: {{action: {self._use(dock, 'charge')}}}\n"
                f"    wait: {{listen: {battery}}}\n"
                f"    undock: {{action: {self._use(undock, 'leaving the dock')}}}\n"
            )

    def _offer(self, found: Interface) -> None:
        """Write a skill or a sensor as comments in both files, if its type is a simple one."""
        words = found.name.lower().strip("/").split("/")
        names = ("_".join(words[index:]) for index in reversed(range(len(words))))
        name = next((x for x in names if x not in self._taken and is_plain_name(x)), None)
        if not name or not (entries := _sensor(name, found) or _skill(name, found)):
            return
        self._taken.add(name)
        self._unbound.remove(found)
        domain_section, declaration, section, binding = entries
        self._domain[domain_section] += indent(declaration, "# ")
        self._bindings[section] += indent(binding, "# ")

    def _domain_text(self) -> str:
        head = (
            "# What the robot can do and know. To use a skill or a sensor that is a comment here,\n"
            "# remove its # marks, here and in bindings.yaml.\nversion: 1\nname: my_robot\n"
            "description: A robot on ROS 2.\n"
        )
        sections = "".join(_section(x, note, self._domain[x]) for x, note in _DOMAIN.items())
        if not self._domain["commands"]:
            return head + sections
        examples = f"things:\n{indent(self._domain['example_things'], '  ')}"
        examples += f"commands:\n{indent(self._domain['commands'], '  ')}"
        return (
            head + sections + _section("examples", "They show the model how to answer.", examples)
        )

    def _world_text(self) -> str:
        items = "item:" in self._domain["types"]
        hint = (
            "# Add each item, named as the detector's class is, as in `cup: item`.\n"
            if items
            else ""
        )
        things = _section("things", "`bt-llm ros-teach PLACE` adds a place.", self._things + hint)
        facts = "\n# What is true at the start. The robot looks for an item with no place here.\n"
        facts += '# facts: ["at(cup, start)"]\n'
        return f"version: 1\ndomain: domain.yaml\n{things}{facts if items else ''}"

    def _bindings_text(self) -> str:
        head = "# The ROS interfaces behind the domain's skills, facts and readings.\nversion: 1\n"
        sections = (
            _section(x, note, self._bindings[x])
            for x, note in _BINDINGS.items()
            if self._bindings[x]
        )
        others = [f"#   {each.kind} {each.name}: {each.type}\n" for each in self._unbound]
        rest = "\n# Also found, and not bound:\n" + "".join(others[:_MAX_LINES]) if others else ""
        return f"{head}include: [{', '.join(self._includes)}]\n{''.join(sections)}{rest}"


def is_plain_name(name: str) -> bool:
    """Return whether a condition can spell the name as it is."""
    return format_name(name) == name and name.isidentifier()


def _section(key: str, note: str, lines: str) -> str:
    """A key with nothing under it is null, so an empty section is written as such."""
    is_empty = all(line.startswith("#") for line in lines.splitlines())
    if is_empty and key in ("exclusive", "readings", "constants") and not lines:
        return ""
    empty = " {}  # remove the {} to add an entry" if is_empty else ""
    return f"\n# {note}\n{key}:{empty}\n{indent(lines, '  ')}"


def _sensor(name: str, found: Interface) -> tuple[str, str, str, str] | None:
    if not (field := _SENSORS.get(found.type)):
        return None
    is_a_fact = found.type.endswith("Bool")
    details = "default: unknown" if is_a_fact else "value: number"
    binding = (
        f"{name}:\n  topic: {found.name}\n  type: {found.type}\n"
        "  stale_after: 5  # leave it out if the topic speaks only on a change\n"
        f"  reports: [{{values: {{{name}(): ${field}}}}}]\n"
    )
    declaration = f"{name}: {{description: what {found.name} says, {details}, live: true}}\n"
    return "predicates" if is_a_fact else "readings", declaration, "topics", binding


def _skill(name: str, found: Interface) -> tuple[str, str, str, str] | None:
    """Each field of the request that is a number, text or a boolean becomes a parameter."""
    if found.kind == "topic":
        return None
    try:
        whole = interface(found.type, "action" if found.kind == "action" else "srv")
    except InvalidInputError:
        return None
    fields = (whole.Goal if found.kind == "action" else whole.Request).get_fields_and_field_types()
    kinds = {x: _PARAMETERS.get(str(plain_kind(kind))) for x, kind in fields.items()}
    params = {x: kind for x, kind in kinds.items() if kind and is_plain_name(x)}
    declaration = (
        f"{name}:\n  description: {name.replace('_', ' ')}\n"
        f"  params: {{{', '.join(f'{x}: {kind}' for x, kind in params.items())}}}\n"
    )
    binding = f"{name}:\n  {found.kind}: {found.name}\n  type: {found.type}\n"
    binding += f"  goal: {{{', '.join(f'{x}: ${x}' for x in params)}}}\n"
    return "skills", declaration, "skills", binding
