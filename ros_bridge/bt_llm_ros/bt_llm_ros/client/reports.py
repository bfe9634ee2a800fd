"""Turning a message, by its rules, into the outcome and the reports that the engine gets."""

import math
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

from bt_llm import Outcome
from bt_llm.robot_api import Beliefs, ExpiringReport, Pose, Retraction, Template, format_name
from bt_llm_ros.bindings.detector import Detections
from bt_llm_ros.bindings.file import Bindings, Step
from bt_llm_ros.bindings.measures import Measure
from bt_llm_ros.bindings.rules import THING, Rule, split_negation
from bt_llm_ros.client.detections.matching import Matcher
from bt_llm_ros.client.detections.sightings import DetectionReader, is_valid_pose
from bt_llm_ros.client.transforms import Transforms
from bt_llm_ros.link import RosClock
from bt_llm_ros.messages.reading import text_of


class Measured(ExpiringReport):
    """A report that comes from a message's field. `subject` is its fact or reading."""

    subject: str

    @classmethod
    def of(cls, subject: str, report: ExpiringReport) -> "Measured":
        measured = cls(report, report.until)
        measured.subject = subject
        return measured


@dataclass(frozen=True)
class Passing(Outcome):
    """A failure that may pass, so that the step is tried again for so many seconds."""

    seconds: float = 0


class Reporter:
    """Applies the rules of the bindings to results and to topics' messages."""

    def __init__(
        self,
        beliefs: Beliefs,
        clock: RosClock,
        bindings: Bindings,
        transforms: Transforms | None,
        say: Callable[[str], None],
    ) -> None:
        self._beliefs = beliefs
        self._clock = clock
        self._say = say
        self._topics = bindings.topics
        self._detections = DetectionReader(beliefs, bindings.poses, transforms, say)
        self._transforms = transforms
        self._matcher = Matcher(beliefs)

    def outcome(self, binding: Step, args: Mapping[str, Any], status: str, message: Any) -> Outcome:
        """Return a step's outcome. All rules that apply give facts, and the first verdict wins.

        It raises NoTransform, as the others do, if a pose cannot be put in the world's frame.
        """
        applying = [rule for rule in binding.rules if rule.applies(message, status)]
        if status == "rejected":  # its message is an empty one
            applying = [rule for rule in applying if rule.status == status]
        reporting = [rule for rule in applying if rule.facts or rule.measures or rule.detections]
        facts = list(self.reports(reporting, args, message)) if reporting else None
        for measure in (each for rule in reporting for each in rule.measures):
            if measure.exceeds_range(message):
                self._say(_describe_excess(binding, measure, message))
        if status == "canceled":
            return Outcome("cancelled", facts=facts)
        for rule in applying:
            if rule.succeed:
                return Outcome(facts=facts)
            if code := text_of(rule.fail, message):
                failure = code, text_of(rule.message, message), facts
                return Passing(*failure, rule.retry_for) if rule.retry_for else Outcome(*failure)
        if status == "succeeded" and getattr(message, "success", True) is False:
            return Outcome("failed", getattr(message, "message", "") or "success is false", facts)
        if status == "succeeded":
            return Outcome(facts=facts)
        notes = (text_of(rule.message, message) for rule in applying)
        return Outcome(status, next(filter(None, notes), f"the server {status} the goal"), facts)

    def topic_reports(
        self, rules: Sequence[Rule], message: Any, until: float, said: dict[str, bool | None]
    ) -> Iterator[ExpiringReport]:
        """Yield a message's reports. A fact that an unknown value might overturn becomes unknown.

        `said` has the facts that earlier messages stated and the belief lacks, and is added to.
        """
        reports = list(self.reports((r for r in rules if r.applies(message)), {}, message, until))
        stated = dict(map(split_negation, reports))
        retracted: dict[str, bool | None] = {}
        for fact, value in (each for rule in rules for each in rule.undecided_facts(message)):
            before = said.get(fact, self._beliefs.value(fact))
            if stated.get(fact, before) != value:
                retracted[fact] = before
        said |= stated | dict.fromkeys(retracted)
        yield from (text for text in reports if split_negation(text)[0] not in retracted)
        yield from (Retraction.of(fact, was) for fact, was in retracted.items() if was is not None)

    def reports(
        self, rules: Iterable[Rule], args: Mapping[str, Any], message: Any, until: float = math.inf
    ) -> Iterator[ExpiringReport]:
        """Yield these rules' reports on a message, which are stale from `until` at the latest."""
        for rule in rules:
            yield from (ExpiringReport(text, until) for text in rule.stated_facts(message, args))
            for measure in rule.measures:
                subject, value = measure.subject, measure.value(message)
                if measure.quantity and subject.quantity:
                    if subject.quantity.allows(value) and not measure.quantity.allows(value):
                        value = None  # the engine checks only a range that the domain declares
                    if isinstance(value, Pose):
                        value = self._in_the_world(value)
                    report = self._reading(subject, args, value, until)
                elif value is not None:
                    report = ExpiringReport(subject.report(args, value), until)
                else:
                    continue
                yield Measured.of(subject.fill(args), report)
            if rule.detections:
                yield from self._detected(rule.detections, args, message, until)

    def _in_the_world(self, pose: Pose) -> Pose | None:
        if not is_valid_pose(pose):
            return None
        return self._transforms.in_the_world(pose) if self._transforms else pose

    def _reading(
        self, subject: Template, args: Mapping[str, Any], value: Any, until: float
    ) -> ExpiringReport:
        if value is None or (isinstance(value, Pose) and not is_valid_pose(value)):
            return ExpiringReport(subject.report(args, None), math.inf)
        name, made = subject.name, self._clock.now()
        lives = [self._beliefs.world.quantities[name].stale_after]
        if until == math.inf:  # from a skill, it lasts no longer than it would from a topic
            lives += [topic.stale_after for topic in self._topics if topic.supplies(name)]
        if isinstance(value, Pose) and any(value.stamp):
            made = min(made, self._clock.time_of(value.stamp))
        return ExpiringReport(subject.report(args, value), min(until, made + min(lives)))

    def _detected(
        self, settings: Detections, args: Mapping[str, Any], message: Any, until: float
    ) -> Iterator[ExpiringReport]:
        things = self._beliefs.world.things

        @cache
        def fact_of(thing: str) -> str | None:
            return settings.fact.fill({**args, THING: thing}) if settings.fact else None

        def is_here(thing: str) -> bool | None:
            return self._beliefs.value(fact) if (fact := fact_of(thing)) else None

        def is_held(thing: str) -> bool:
            return self._beliefs.is_held(fact) if (fact := fact_of(thing)) else False

        sightings = self._detections.within_range(message, settings)
        for thing, seen in self._matcher.match(sightings, settings, is_here, is_held).items():
            if thing not in things:
                is_kind = seen.kind != settings.thing_type and seen.kind not in things
                for kind in [settings.thing_type, seen.kind] if is_kind else [settings.thing_type]:
                    yield ExpiringReport(f"{format_name(thing)} in {format_name(kind)}", math.inf)
            yield self._reading(settings.reading, {THING: thing}, seen.pose, until)
            if fact := fact_of(thing):
                yield ExpiringReport(fact, until)


def _describe_excess(binding: Step, measure: Measure, message: Any) -> str:
    if measure.fits_unscaled(message):
        remedy = "If it is in the reading's unit already, give it `scale: 1` in the bindings"
    else:
        remedy = f"Correct its `scale` of {measure.scale:g} in the bindings"
    excess = measure.describe_excess(message)
    return f"{binding.name} gave {excess}, so it is not believed. {remedy}."
