"""From a message and its rules to what the engine is told."""

import math
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from bt_llm.language.conditions import Atom, Compare, Known, Member, Not, substitute
from bt_llm.language.names import normal
from bt_llm.language.readings import Pose, is_number
from bt_llm.runtime.freshness import Perishable
from bt_llm.runtime.knowledge import Knowledge
from bt_llm.runtime.robot import Outcome
from bt_llm_ros.bindings.rules import THING, Detections, Rule, text_of
from bt_llm_ros.client.matching import Matcher, Sighting
from bt_llm_ros.link import RosClock
from bt_llm_ros.messages import field_at, pose_of


def stamp_of(message: Any) -> tuple[int, int] | None:
    stamp = getattr(getattr(message, "header", None), "stamp", None)
    return (stamp.sec, stamp.nanosec) if stamp and (stamp.sec or stamp.nanosec) else None


class Reporter:
    def __init__(self, knowledge: Knowledge, clock: RosClock) -> None:
        self._knowledge = knowledge
        self._clock = clock
        self._matcher = Matcher(knowledge)

    def outcome(
        self, rules: Iterable[Rule], args: Mapping[str, Any], status: str, message: Any
    ) -> Outcome:
        """Every rule that applies gives its facts, and the first that has a verdict decides."""
        applying = [rule for rule in rules if rule.applies(message, status)]
        if status == "rejected":  # its message is an empty one
            applying = [rule for rule in applying if rule.status == status]
        reporting = [rule for rule in applying if rule.facts or rule.measures or rule.detections]
        facts = list(self.reports(reporting, args, message)) if reporting else None
        if status == "canceled":
            return Outcome("cancelled", facts=facts)
        for rule in applying:
            if rule.succeed:
                return Outcome(facts=facts)
            if code := text_of(rule.fail, message):
                return Outcome(code, text_of(rule.message, message), facts)
        if status == "succeeded":
            return Outcome(facts=facts)
        notes = (text_of(rule.message, message) for rule in applying)
        return Outcome(status, next(filter(None, notes), f"the server {status} the goal"), facts)

    def reports(
        self, rules: Iterable[Rule], args: Mapping[str, Any], message: Any, until: float = math.inf
    ) -> Iterator[Perishable]:
        for rule in rules:
            yield from (Perishable(text, until) for text in rule.stated_facts(message, args))
            for measure in rule.measures:
                subject, value = _ground(measure.subject, args), measure.value(message)
                if not measure.is_fact:
                    yield self._reading(subject, value, until)
                elif value is not None:
                    yield Perishable(str(subject if value else Not(subject)), until)
            if rule.detections:
                yield from self._detected(rule.detections, args, message, until)

    def _reading(self, subject: Atom, value: Any, until: float) -> Perishable:
        if value is None or (isinstance(value, Pose) and not _is_sound(value)):
            return Perishable(str(Not(Known(subject))), math.inf)
        if isinstance(value, Pose) and any(value.stamp):
            lasts = self._knowledge.scene.domain.quantities[subject.predicate].stale_after
            until = min(until, self._clock.time_of(value.stamp) + lasts)
        return Perishable(str(Compare(subject, "==", value)), until)

    def _detected(
        self, settings: Detections, args: Mapping[str, Any], message: Any, until: float
    ) -> Iterator[Perishable]:
        scene, belief = self._knowledge.scene, self._knowledge.belief

        def fact_of(thing: str) -> Atom | None:
            return settings.fact and _ground(settings.fact, {**args, THING: thing})

        def is_here(thing: str) -> bool | None:
            return belief.value(scene.formula(fact)) if (fact := fact_of(thing)) else None

        parent = settings.field.rpartition(".")[0]
        header = getattr(field_at(message, parent) if parent else message, "header", None)
        sightings = (
            _sighting(each, header, settings) for each in field_at(message, settings.field)
        )
        for thing, seen in self._matcher.match(filter(None, sightings), settings, is_here).items():
            if thing not in scene.things:
                is_category = seen.kind not in scene.domain.types and seen.kind not in scene.things
                for kind in [str(settings.new_type), *[seen.kind] * is_category]:
                    yield Perishable(str(Member(thing, kind)), math.inf)
            yield self._reading(Atom(settings.reading, (thing,)), seen.pose, until)
            if fact := fact_of(thing):
                yield Perishable(str(fact), until)


def _ground(atom: Atom, args: Mapping[str, Any]) -> Atom:
    ground = substitute(atom, args)
    assert isinstance(ground, Atom)
    return ground


def _sighting(detection: Any, header: Any, settings: Detections) -> Sighting | None:
    """Detectors differ in which header and which pose they fill in."""
    best = max(detection.results, key=lambda result: result.hypothesis.score, default=None)
    if best is None or not best.hypothesis.score >= settings.min_score:
        return None
    label = normal(best.hypothesis.class_id).strip()
    if not label or not label.isprintable() or len(label) > 80:
        return None
    header = detection.header if detection.header.frame_id or header is None else header
    pose = pose_of(header, best.pose.pose)
    pose = pose if any(pose.position) else pose_of(header, detection.bbox.center)
    return Sighting(normal(detection.id), settings.classes.get(label, label), pose)


def _is_sound(pose: Pose) -> bool:
    """A depth camera gives NaN, or zeros, where it has no range."""
    is_finite = all(map(is_number, (*pose.position, *pose.orientation)))
    is_turn = is_finite and abs(math.hypot(*pose.orientation) - 1) <= 0.01
    return is_turn and bool(pose.frame) and any(pose.position)
