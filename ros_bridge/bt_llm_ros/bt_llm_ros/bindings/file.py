"""What a bindings file says, once it has been checked."""

import json
from collections.abc import Collection, Mapping
from copy import deepcopy
from dataclasses import dataclass, replace
from typing import Any

from bt_llm.robot_api import Pose
from bt_llm_ros.bindings.goals import Goal
from bt_llm_ros.bindings.measures import Measure
from bt_llm_ros.bindings.rules import Rule, split_negation


@dataclass(frozen=True)
class Timeouts:
    """Deadlines in real seconds, since a simulated clock may die with the robot."""

    discovery: float = 10
    acceptance: float = 3
    silence: float = 5
    cancel: float = 10
    look: float = 5


@dataclass(frozen=True)
class Frames:
    """The frames in which the robot's pose is looked up, and how far it is trusted."""

    world: str | None = None  # by default, that of the poses
    robot: str | None = "base_link"
    tolerance: float = 0.75  # metres; Nav2's planner and goal checker allow as much by default
    max_age: float = 2  # seconds


@dataclass(frozen=True, eq=False)
class Step:
    """One use of a ROS interface, with its goal and the rules for its result."""

    label: str  # empty for the only step of a skill
    kind: str  # action, service, publish or listen
    name: str
    type: Any
    qos: Any
    goal: Goal
    rules: tuple[Rule, ...]
    feedback: str
    timeouts: Timeouts
    is_shared: bool  # the action's server runs several clients' goals side by side
    owed_after: str | None  # once that step has succeeded, this one is taken even after a failure


@dataclass(frozen=True)
class SkillBinding:
    """The steps that carry out a skill."""

    name: str
    steps: tuple[Step, ...]
    unseen: str | None
    send_if_unseen: bool
    timeouts: Timeouts

    def readings(self, args: Mapping[str, Any]) -> dict[str, str]:
        """Return each reading that a goal needs, such as pose(cup), with its name, `pose`."""
        return {k: v for step in self.steps for k, v in step.goal.readings(args).items()}


@dataclass(frozen=True)
class TopicBinding:
    """A topic, with the rules that turn its messages into facts and readings."""

    name: str
    type: Any
    qos: Any
    stale_after: float
    rules: tuple[Rule, ...]
    key: str  # its name under `topics`
    reports: list[dict[str, Any]]  # its rules, as the file has them

    def supplies(self, reading: str) -> bool:
        """Return whether the topic gives this reading."""
        return any(rule.supplies(reading) for rule in self.rules)

    def names(self, predicate: str) -> bool:
        """Return whether one of its rules names this predicate."""
        return any(each.name == predicate for rule in self.rules for each in rule.subjects())

    def bears_on(self, subjects: Collection[str]) -> bool:
        """Return whether it may report any of these facts and readings, or whole predicates."""
        names = {subject.partition("(")[0] for subject in subjects}
        for rule in self.rules:
            if any(isinstance(fact, str) for fact in rule.facts):  # a field may hold any fact
                return True
            for each in rule.subjects():
                subject = split_negation(each.fill({}))[0].partition(" == ")[0]
                if {each.name, subject}.intersection(subjects) or (
                    rule.detections and each.name in names
                ):
                    return True
        return False

    def split_rules(self) -> tuple[list[Rule], list[Rule]]:
        """Return the rules without their poses, and their poses alone, which may wait for tf."""
        plain, spatial = [], []
        for rule in self.rules:
            poses = tuple(each for each in rule.measures if each.is_a_pose)
            others = tuple(each for each in rule.measures if not each.is_a_pose)
            if rule.facts or others:
                plain.append(replace(rule, measures=others, detections=None))
            if rule.detections or poses:
                spatial.append(replace(rule, measures=poses, facts=()))
        return plain, spatial

    def unscaled_bindings(self, measure: Measure) -> str:
        """Return the text for a bindings file that gives a field the scale 1.

        It repeats every rule, since a list of rules is replaced whole.
        """
        reports = deepcopy(self.reports)
        for rule, entry in zip(self.rules, reports, strict=True):
            for each, subject in zip(rule.measures, entry.get("values", {}), strict=True):
                if each == measure:
                    entry["values"][subject] = {"field": f"${measure.field}", "scale": 1}
        return f'"topics": {json.dumps({self.key: {"reports": reports}}, ensure_ascii=False)}'


@dataclass(frozen=True)
class Bindings:
    """The contents of a bindings file."""

    skills: Mapping[str, SkillBinding]
    topics: tuple[TopicBinding, ...]
    poses: Mapping[str, Pose]
    frames: Frames
    timeouts: Timeouts

    @property
    def steps(self) -> list[Step]:
        """The steps of all skills."""
        return [step for skill in self.skills.values() for step in skill.steps]

    def find_step(self, entry: Any) -> tuple[SkillBinding, Step] | None:
        """Return the skill and the step that saved data names, or None if they are gone."""
        is_whole = isinstance(entry, dict) and isinstance(entry.get("args"), dict)
        if not (is_whole and (skill := self.skills.get(str(entry.get("skill"))))):
            return None
        return next(((skill, x) for x in skill.steps if x.label == entry.get("step")), None)

    @property
    def uses_frames(self) -> bool:
        """Whether anything may need a transform."""
        bound: list[Step | TopicBinding] = [*self.steps, *self.topics]
        rules = [rule for each in bound for rule in each.rules]
        has_a_frame = self.frames.world or any(step.goal.frame for step in self.steps)
        return bool(has_a_frame or any(rule.detections for rule in rules))
