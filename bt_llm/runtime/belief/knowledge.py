"""What the robot knows, and how each report changes that."""

import copy
import math
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import starmap

from bt_llm.events import Events
from bt_llm.language.conditions import Condition
from bt_llm.language.conditions.facts import (
    Comparison,
    Fact,
    Reading,
    is_plain_fact,
    is_worked_out,
    readings_of,
    subjects_of,
)
from bt_llm.language.conditions.readings import Pose, Value
from bt_llm.language.domains import Things
from bt_llm.language.worlds.reports import read_report
from bt_llm.reasoning import evidence
from bt_llm.reasoning.expansion.commitments import effects_of
from bt_llm.reasoning.expansion.expander import Expander
from bt_llm.reasoning.expansion.limits import NO_LIMITS, Limits
from bt_llm.reasoning.expansion.looking import beyond_checking, nowhere
from bt_llm.reasoning.situation import Situation
from bt_llm.reasoning.state.actions import Action
from bt_llm.reasoning.state.belief import Belief
from bt_llm.reasoning.state.formulas import AtLeast, Formula, Literal
from bt_llm.runtime.belief.blockages import Blockages
from bt_llm.runtime.belief.freshness import ExpiringReport, Freshness
from bt_llm.runtime.belief.measurements import Measurements
from bt_llm.runtime.belief.processes import Processes
from bt_llm.runtime.belief.trends import TrendWatch
from bt_llm.runtime.robot import Clock

IMPOSSIBLE = "impossible"  # the failure code of a skill whose precondition was not so after all
STALE = "stale"  # and of one that was not started, for lack of a fresh reading
DOUBT_CODES = (IMPOSSIBLE, STALE)  # after these, the robot looks again
NO_SERVER, NO_DATA, SERVER_LOST = "no_server", "no_data", "server_lost"
NO_TRANSFORM, ROBOT_FAULT = "no_transform", "robot_fault"
_UNSTARTED = (NO_SERVER, NO_DATA, "rejected")  # these change nothing

LeftBehind = dict[Literal, Condition | None]  # what to put back, with the goal that it served


class Knowledge:
    """The robot's scene and belief, which last from one task to the next."""

    def __init__(self, start: Situation, events: Events, clock: Clock) -> None:
        self.scene = start.scene
        self.belief = start.belief
        self.cautious = start.belief  # the same, but what lies within a sensor's noise is unknown
        self.start = start
        self._expander = start.expander
        self._events = events
        self._seen_absent: set[Fact] = set()  # reported false in this task
        self._reconsidered: set[Fact] = set()  # made unknown for a second look
        self._doubted: set[Fact] = set()  # the reconsidered facts that were believed true
        self._confirmed: set[Fact] = set()  # reported or brought about, and not just in the file
        self._expired: dict[Fact, bool] = {}  # the last value of each fact that has gone stale
        self.transient_beliefs: list[Belief] = []  # passed through since the last tick
        self._origins: dict[Fact, bool] = {}  # each fact's value before an action first changed it
        self.out_of_range: dict[Reading, str] = {}  # why each of these readings is unknown
        self.left_behind: LeftBehind = {}  # by earlier tasks
        self.freshness = Freshness(start.scene.domain.quantities, clock)
        self.measurements = Measurements(start.scene.domain.quantities)
        self.blockages = Blockages(clock)
        self.trend_watch = TrendWatch(start.scene.domain)
        self.processes = Processes(start.scene.domain, clock)

    def reading(self, reading: Reading) -> Value | None:
        """Return a reading's value, or None if it is unknown or stale."""
        if reading not in self.belief.true:
            return None
        return self.belief.readings.get(reading, self.freshness.last.get(reading))

    @property
    def latest(self) -> Belief:
        """The cautious belief, in which all that has merely gone stale has its last value."""
        stale = (item for item in self.freshness.last.items() if item[0] not in self.belief.true)
        values = [Literal(Comparison.of(reading, "==", value), True) for reading, value in stale]
        belief = self.belief.learn([*starmap(Literal, self._expired.items()), *values])
        return replace(belief, margins=self.cautious.margins)

    def value(self, condition: Condition) -> bool | None:
        """Return a condition's value by the cautious belief, or None if it is unknown."""
        return self.cautious.value(self.scene.formula(condition))

    def holds(self, condition: Condition) -> bool:
        """Return whether a condition is true beyond any sensor's noise."""
        return self.value(condition) is True

    def unconfirmed(self, condition: Condition) -> list[Literal]:
        """Return the facts behind a condition's value that only the world file has said."""

        def is_confirmed(literal: Literal) -> bool:
            others = self.belief.excluded_by(literal.fact) & self.belief.true & self._confirmed
            return bool(others) or self._confirmed.issuperset(subjects_of(literal.fact))

        return evidence.unconfirmed(self.scene.formula(condition), self.belief, is_confirmed)

    def snapshot(self) -> "Knowledge":
        """Return a copy whose `overlooked` and `doubtful` another thread may call."""
        other = copy.copy(self)
        other._seen_absent, other._reconsidered = set(self._seen_absent), set(self._reconsidered)
        return other

    def situation(self, limits: Limits = NO_LIMITS) -> Situation:
        """Return what is known now as a value, which planning can read in any thread."""
        expander = self._expander.within(limits)
        return replace(self.start, scene=self.scene, belief=self.belief, expander=expander)

    def net_changes(self) -> tuple[tuple[str, ...], tuple[str, ...]]:
        """Return what actions have made false, and what true, since the last call.

        Where the robot went counts only if nothing else changed.
        """
        origins, self._origins = self._origins, {}
        changed = [fact for fact, was in origins.items() if was != (fact in self.belief.true)]
        if not all(map(is_own := self.scene.exclusion.is_about_the_robot, changed)):
            excluded = {
                r for fact in changed if not is_own(fact) for r in self.belief.excluded_by(fact)
            }
            changed = [fact for fact in changed if not is_own(fact) or fact in excluded]
        before = tuple(str(fact) for fact in changed if origins[fact])
        return before, tuple(str(fact) for fact in changed if not origins[fact])

    def emit_start(self) -> None:
        """Emit the whole situation, from which the later `belief` events are changes."""
        self._events.emit("start", **self.situation().overview())

    def read(self, texts: Iterable[str], *, is_measured: bool = False) -> list[Literal]:
        """Parse a report into facts. The things that it is the first to name join the scene."""
        things, facts = read_report(texts, self.scene.domain, self.scene.things)
        if things:
            self._add_things(things)
        reported = [self._if_in_range(Literal(*self.scene.vocabulary.literal(t))) for t in facts]
        if is_measured:
            reported = list(map(self.measurements.pooled, reported))
        else:
            for literal in reported:
                self.measurements.replace(literal)
        for text, (fact, _) in zip(facts, reported, strict=True):
            self.freshness.note(fact, text.until if isinstance(text, ExpiringReport) else math.inf)
        return reported

    def observe(self, reported: list[Literal]) -> None:
        """Believe sensor reports, each value of a fact in its turn, and forget what is stale."""
        self.transient_beliefs = []
        claimed: dict[Fact, Literal] = {}
        for fact, value in reported:
            key = fact.left if isinstance(fact, Comparison) else fact
            if claimed.setdefault(key, Literal(fact, value)) != (fact, value):
                self._set_belief(self._with_report(self.belief, list(claimed.values())))
                self.transient_beliefs.append(self.cautious)
                claimed = {key: Literal(fact, value)}
        if claimed:
            self._set_belief(self._with_report(self.belief, list(claimed.values())))
        retracted = {fact for fact, _ in reported if self.freshness.is_retracted(fact)}
        if stale := self.freshness.expire():
            for fact in stale:
                self.measurements.discard(fact)
            known = filter(is_plain_fact, stale - retracted - self.belief.unknown)
            last = {fact: fact in self.belief.true for fact in known}
            self._set_belief(self.belief.forget(stale))
            self._expired |= last
        self.trend_watch.observed(self.belief)
        belief, happened = self.processes.update(self.blockages.expire(self.belief))
        self._note_changes(belief, happened, named=set())
        if belief is not self.belief:
            self._set_belief(belief)

    def succeeded(
        self,
        action: Action,
        at_start: Belief,
        reported: list[Literal] | None,
        measured: list[Literal],
    ) -> None:
        """Believe its effects, then the values that sensors have `measured`, then its report.

        A skill that looks for each of some things has found absent those that it leaves out.
        """
        # A live reading has changed all along, so its estimate goes by the value at the start.
        effects = (x for case in action.effects if at_start.holds(case.when) for x in case.literals)
        estimates = at_start.worked_out(x for x in effects if self._is_live_estimate(x.fact))
        belief = action.changed(self.belief).learn([*estimates, *measured])
        for process in action.processes:
            self.processes.start(process, self.belief, process.seconds)
        named = {key for fact, _ in [*measured, *(reported or ())] for key in subjects_of(fact)}
        self._note_changes(belief, effects_of(action, self.belief), named)
        if reported is not None:
            told = belief.learn(reported)
            looked = (case for case in action.senses if case.ranged and told.holds(case.when))
            absent = [Literal(f, False) for c in looked for f, _ in c.literals if f not in named]
            belief = self._with_report(belief, [*absent, *reported])
        self._set_belief(belief)

    def failed(self, action: Action, code: str, reported: list[Literal]) -> None:
        """Believe what the failure code implies, and then the skill's report."""
        belief = self.belief
        if code in action.skill.failures:
            after = action.failed(belief, code)
            lessons = (x for c in action.lessons(code) if belief.holds(c.when) for x in c.literals)
            self._seen_absent.update(fact for fact, value in lessons if not value)
        elif code in DOUBT_CODES:
            relied_on = _grounds(action.precondition, belief)
            is_own = self.scene.exclusion.is_about_the_robot
            after = belief.forget(frozenset(fact for fact in relied_on if not is_own(fact)))
        else:
            after = belief if code in _UNSTARTED else action.interrupted(belief)
        self._set_belief(self._with_report(after, reported, belief))
        if code in action.skill.failures:
            self.blockages.failed(action, code, belief)

    def assume(self, belief: Belief) -> None:
        """Take a belief that the robot has not confirmed, as that of a world file is."""
        self._set_belief(belief)

    def halted(self, action: Action) -> None:
        """Forget what an action may have changed before it was asked to stop."""
        self._set_belief(action.interrupted(self.belief))

    def overlooked(self) -> frozenset[Fact]:
        """Return the places worth one second look, for things that were found nowhere."""
        facts = self.scene.unknown_by_default - self._reconsidered
        return nowhere(facts, self.belief, self.scene)

    def doubtful(self, goal: Formula, limits: Limits) -> frozenset[Fact]:
        """Return every place of the things that are only said to be where the robot cannot get."""
        may_reach = self._expander.within(limits).may_reach
        claimed = beyond_checking(goal, self.belief, self.scene, may_reach) - self._reconsidered
        others = {
            rival for fact in claimed for rival in self.belief.excluded_by(fact)
        } - self._seen_absent
        return claimed | self.scene.unknown_by_default.intersection(others)

    def reconsider(self, facts: frozenset[Fact]) -> None:
        """Make facts unknown, so that the robot looks at them again, once in a task."""
        self._doubted |= facts & self.belief.true
        self._reconsidered |= facts
        self._set_belief(self.belief.forget(facts))

    def measure_again(self, test: Comparison) -> None:
        """Forget a comparison's least sure reading, until a further measurement joins its mean."""
        reading = self.measurements.least_sure(test)
        self._events.say(f"Noise leaves {test} in doubt, so {reading} is measured again.")
        self._set_belief(self.belief.forget(frozenset([reading])))

    def end_searches(self) -> None:
        """Forget where things were looked for in vain, as they may be anywhere by the next task.

        A thing that was only doubted is again believed to be where it was.
        """
        doubted, self._doubted = self._doubted & self.belief.unknown, set()
        if doubted:
            self._set_belief(self.belief.learn(Literal(fact, True) for fact in doubted))
        if self._reconsidered or self._seen_absent:
            absent = nowhere(self._reconsidered | self._seen_absent, self.belief, self.scene)
            lost = (f for f in absent if self.belief.unknown.isdisjoint(self.belief.excluded_by(f)))
            self._seen_absent, self._reconsidered = set(), set()
            self._set_belief(self.belief.forget(frozenset(lost)))

    def _is_live_estimate(self, effect: Fact) -> bool:
        quantities = self.scene.domain.quantities
        return is_worked_out(effect) and quantities[readings_of(effect)[0].predicate].is_live

    def _note_changes(self, after: Belief, effects: list[Literal], named: set[Fact]) -> None:
        """Record what the robot has brought about. A sensor has `named` some of it itself."""
        if not effects:
            return
        for fact in filter(is_plain_fact, sorted(after.true ^ self.belief.true)):
            self._origins.setdefault(fact, fact in self.belief.true)
        self.blockages.settled(fact for fact, _ in effects)
        for fact, _ in effects:
            self._confirmed.update(subjects_of(fact))
            if not is_plain_fact(fact) and named.isdisjoint(readings_of(fact)):
                self.freshness.note(fact)
                self.measurements.discard(fact)

    def _with_report(
        self, belief: Belief, reported: list[Literal], before: Belief | None = None
    ) -> Belief:
        """Return the belief with a report. A thing that is gone may be wherever none has looked."""
        after = belief.learn(reported)
        self.blockages.settled(fact for fact, _ in reported)
        self._confirmed.update(key for fact, _ in reported for key in subjects_of(fact))
        self._seen_absent.update(fact for fact, value in reported if not value)
        gone = (before or belief).true - after.true - after.unknown
        elsewhere = {
            rival for fact in gone for rival in after.excluded_by(fact)
        } - self._seen_absent
        return after.forget(lost) if (lost := nowhere(elsewhere, after, self.scene)) else after

    def _if_in_range(self, reported: Literal) -> Literal:
        """Return the report, or that its reading is unknown if it is out of range. Warn once."""
        fact = reported.fact
        if not isinstance(fact, Comparison):
            return reported
        quantity = self.scene.domain.quantities[fact.left.predicate]
        if quantity.allows(fact.given):
            self.out_of_range.pop(fact.left, None)
            return reported
        message = (
            f"{quantity.out_of_range(fact.left, fact.given)}, so it is not believed. Scale it to "
            "that range where the robot reports it"
        )
        if fact.left not in self.out_of_range:
            self._events.say(f"{message}.")
        self.out_of_range[fact.left] = message
        return Literal(fact.left, False)

    def _add_things(self, things: Things) -> None:
        smaller = self.scene
        self.scene = smaller.with_things(things)
        self._expander = Expander(self.scene, self._expander.seconds)
        self._events.emit("things", things={name: list(kinds) for name, kinds in things.items()})
        self._set_belief(self.scene.carry_over(self.belief, smaller))

    def _set_belief(self, belief: Belief) -> None:
        changed = sorted(self.belief.differences(belief))
        margins = self.measurements.margins()
        self.belief, self.cautious = belief, replace(belief, margins=margins) if margins else belief
        if changed:
            self._expired = {f: was for f, was in self._expired.items() if f in belief.unknown}
            facts = {str(f): belief.value(Literal(f, True)) for f in changed if is_plain_fact(f)}
            readings = {str(r): self.reading(r) for fact in changed for r in readings_of(fact)}
            data = {name: v.data if isinstance(v, Pose) else v for name, v in readings.items()}
            self._events.emit("belief", facts=facts, **({"readings": data} if data else {}))


def _grounds(formula: Formula, belief: Belief) -> Iterator[Fact]:
    """Yield the true facts that make a formula true."""
    if isinstance(formula, AtLeast):
        for part in filter(belief.holds, formula.parts):
            yield from _grounds(part, belief)
    elif isinstance(formula, Literal) and formula.value:
        yield formula.fact
