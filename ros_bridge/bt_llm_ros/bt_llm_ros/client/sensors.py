"""What the topics say, and how that bears on a skill before, while and after it runs."""

import time
from collections.abc import Callable, Generator, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

from bt_llm import Outcome
from bt_llm.robot_api import Beliefs, Retraction, short_list
from bt_llm_ros.bindings.file import SkillBinding
from bt_llm_ros.bindings.rules import split_negation
from bt_llm_ros.client.jobs import CANCELLED, Job, Steps
from bt_llm_ros.client.reports import Measured, Reporter
from bt_llm_ros.client.topics import Topic
from bt_llm_ros.client.transforms import NO_TRANSFORM

_LOOKS = 3  # messages without a thing before it counts as unseen, since a detector flickers


class TopicSensors:
    """All the bound topics, as a skill needs them."""

    def __init__(
        self,
        topics: Sequence[Topic],
        beliefs: Beliefs,
        reporter: Reporter,
        say: Callable[[str], None],
    ) -> None:
        self._topics = topics
        self._beliefs = beliefs
        self._reporter, self._say = reporter, say
        self._heard: dict[Job, dict[str, str]] = {}  # the facts said during each call
        self._measured: dict[str, tuple[Topic, Measured]] = {}  # the latest of each subject

    def observe(self) -> Iterator[str]:
        """Yield every waiting report in the order of arrival, so that a short press is not lost."""
        for topic in self._topics:
            for text in topic.reports(self._reporter, self._say):
                subject, _ = split_negation(text)
                if isinstance(text, Measured):
                    self._measured[text.subject] = topic, text
                if " == " not in text and not subject.startswith("known("):
                    for heard in self._heard.values():
                        heard.pop(subject, None)
                        if not isinstance(text, Retraction):
                            heard[subject] = text
                yield text

    def listen_during(self, job: Job, steps: Steps) -> Steps:
        """Run a skill, and if it fails, add the facts that topics reported meanwhile.

        A failure makes what the skill changes unknown, which must not undo those reports.
        """
        heard = self._heard[job] = {}
        try:
            outcome = yield from steps
        finally:
            del self._heard[job]
        if outcome.code is None or not heard:
            return outcome
        return replace(outcome, facts=[*heard.values(), *(outcome.facts or ())])

    def await_readings(
        self, job: Job, binding: SkillBinding, args: Mapping[str, Any]
    ) -> Generator[None, None, Outcome | None]:
        """Wait until each reading in the goal is fresh. A stale one is never sent."""
        seconds = binding.timeouts.look
        deadline = time.monotonic() + seconds
        before = {topic: topic.reported for topic in self._topics}
        needed = binding.readings(args)
        while missing := next((r for r in needed if self._beliefs.reading(r) is None), None):
            topics = [topic for topic in self._topics if topic.binding.supplies(needed[missing])]
            names = short_list(topic.name for topic in topics)
            looks = min((topic.reported - before[topic] for topic in topics), default=0)
            is_late = time.monotonic() > deadline
            if job.cancelled_at is not None:
                return CANCELLED
            if not topics:
                return Outcome("stale", f"the robot has no fresh {missing}")
            if cause := next(filter(None, (topic.missing_transform for topic in topics)), None):
                if is_late:
                    return Outcome(NO_TRANSFORM, cause)
                yield
            elif looks >= _LOOKS or (looks and is_late):
                if not binding.send_if_unseen:
                    return Outcome(binding.unseen or "stale", f"{names} does not show {missing}")
                del needed[missing]
            elif is_late:
                return Outcome("no_data", f"{names} gave no fresh message in {seconds:g} s")
            else:
                yield
        return None if job.cancelled_at is None else CANCELLED

    def confirm(
        self, job: Job, skill: str, args: Mapping[str, Any], outcome: Outcome, seconds: float
    ) -> Steps:
        """Return a success once the topics agree with the skill's effects, or else `no_effect`."""
        deadline = time.monotonic() + seconds
        effects = self._beliefs.effects(skill, args)
        expected = {fact: value for fact, value in effects.items() if value is not None}
        while disputes := [
            self._measured[fact]
            for fact, value in expected.items()
            if fact in self._measured and split_negation(self._measured[fact][1])[1] != value
        ]:
            (topic, text), facts = disputes[0], [text for _, text in disputes]
            if job.cancelled_at is not None:
                return replace(CANCELLED, facts=facts)
            if time.monotonic() > deadline:
                return Outcome(
                    "no_effect", f"it claimed success, but {topic.name} says {text}", facts
                )
            yield None
        changed = (name for name in effects if name not in expected)
        readings = [self._measured[name][1] for name in changed if name in self._measured]
        if not readings or (outcome.facts is None and self._beliefs.senses(skill, args)):
            return outcome  # a list of facts would claim that the skill saw nothing else
        return replace(outcome, facts=[*readings, *(outcome.facts or ())])
