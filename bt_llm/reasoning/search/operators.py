"""Actions, compiled. They change a state exactly as `Action.after_success` changes a belief."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from bt_llm.language.conditions.facts import POSITION, Comparison, Fact, Reading, sources_of
from bt_llm.language.conditions.readings import Pose
from bt_llm.reasoning.search.states import (
    ALWAYS,
    MEASURED,
    NEVER,
    UNLIMITED,
    Encoding,
    Function,
    Numbers,
    Quota,
    State,
    Test,
    is_a_value,
    whole_facts,
)
from bt_llm.reasoning.state.actions import Action
from bt_llm.reasoning.state.formulas import Formula, Literal, Process, negate


class Change(NamedTuple):
    """One effect on the bits."""

    when: Test
    unless: Test  # if neither is known to hold, what the effect would change becomes unknown
    cleared: int
    made: int
    is_positive: bool


class Assignment(NamedTuple):
    """One effect on the numbers."""

    when: Test
    unless: Test
    slot: int
    value: Any  # a Function, or the value itself
    unknown: Any  # what stands for a lack of knowledge in this slot


class Report(NamedTuple):
    """What an action senses."""

    when: Test
    made: int
    slots: tuple[int, ...]


class Effects:
    """The compiled effects of an action or a process."""

    def __init__(self, cases: Sequence[tuple[Formula, Sequence[Literal]]], code: Encoding) -> None:
        self.changes: list[Change] = []
        self.assignments: list[Assignment] = []
        for condition, effects in cases:
            when = code.test(condition)
            if (unless := NEVER if when is ALWAYS else code.test(negate(condition))) is not ALWAYS:
                for effect in effects:
                    self._add(when, unless, effect, code)
        self.changes.sort(key=lambda change: change.is_positive)  # true beats false

    def applied(self, bits: int, numbers: Numbers) -> State:
        """Return the state after the effects."""
        after, certain, unsure = bits, 0, []
        for change in self.changes:
            if change.when.holds(bits, numbers):
                after, certain = after & ~change.cleared | change.made, certain | change.made
            elif not change.unless.holds(bits, numbers):
                unsure.append(change)
        for change in unsure:
            after &= ~(change.cleared if change.is_positive else change.cleared & ~certain)
        return after, self.assigned(bits, numbers, is_certain=True)

    def assigned(self, bits: int, numbers: Numbers, *, is_certain: bool) -> Numbers:
        """Return the numbers after the effects, or else with all that may change unknown."""
        if not self.assignments:
            return numbers
        after = list(numbers)
        for when, unless, slot, value, unknown in self.assignments:
            if after[slot] is UNLIMITED or unless.holds(bits, numbers):
                continue
            if isinstance(value, Function):  # the changes of one reading add up
                value = value.value((*numbers[:slot], after[slot], *numbers[slot + 1 :]))
            is_sure = value == after[slot] or (is_certain and when.holds(bits, numbers))
            after[slot] = value if is_sure else unknown
        return tuple(after)

    def _add(self, when: Test, unless: Test, effect: Literal, code: Encoding) -> None:
        fact, value = effect
        if isinstance(fact, Comparison | Reading):
            reading = fact.left if isinstance(fact, Comparison) else fact
            if reading in code.slots:
                new = _new_value(fact, code)
                self.assignments.append(Assignment(when, unless, code.slots[reading], new, None))
            return
        if value and POSITION in code.slots and fact in code.positions:
            anywhere = tuple(sorted(each.args[0] for each in code.positions))
            slot = code.slots[POSITION]
            self.assignments.append(Assignment(when, unless, slot, fact.args, anywhere))
        rivals = code.rival_bits(fact) if value else 0
        cleared = code.bit(effect.opposite) | code.sensed_bit(fact) | rivals | rivals << 2
        if made := code.bit(effect) | rivals << 1:
            self.changes.append(Change(when, unless, cleared, made, value))


class RunningProcess(NamedTuple):
    """A process, compiled."""

    process: Process
    bit: int  # it is under way
    when: Test
    unless: Test
    effects: Effects


class Operator:
    """An action, compiled."""

    def __init__(
        self,
        action: Action,
        code: Encoding,
        rule_parts: Sequence[Formula],
        processes: Sequence[RunningProcess],
    ) -> None:
        self.action = action
        self.test = code.test(action.needs)
        self.required = 0  # bits that it cannot run without
        if isinstance(self.test, Quota) and self.test.is_conjunction:
            self.required = self.test.mask
        self.effects = Effects([(case.when, case.literals) for case in action.effects], code)
        self.reports = _reports(action, code)
        self.rules = [(code.test(part), code.test(negate(part))) for part in rule_parts]
        self.processes = processes  # all those of the task, since any action may end one
        self.started = sum(code.bit(Literal(each, True)) for each in action.processes)
        self.penalty = 0.0  # added to its seconds when plans are compared
        self.cleared = self.made = 0  # by the effects that it always has
        for change in self.effects.changes:
            if change.when is ALWAYS:
                self.cleared = self.cleared & ~change.made | change.cleared
                self.made = self.made & ~change.cleared | change.made
        self.is_conditional = any(change.when is not ALWAYS for change in self.effects.changes)
        self._is_plain = not (
            self.is_conditional
            or self.effects.assignments
            or self.reports
            or self.rules
            or processes
        )
        self.duration: Function | float = _duration(action, code)

    def __repr__(self) -> str:
        return str(self.action)

    def seconds(self, numbers: Numbers) -> float:
        """Return how long it takes from a state with these numbers."""
        if not isinstance(self.duration, Function):
            return self.duration
        seconds = self.duration.value(numbers)
        return self.action.skill.cost if seconds is UNLIMITED else float(seconds)

    def after(self, state: State) -> State | None:
        """Return the state after it, or None if it may not run."""
        bits, numbers = state
        if not self.test.holds(bits, numbers):
            return None
        if self._is_plain:
            return bits & ~self.cleared | self.made, numbers
        after = self._with_processes(self.effects.applied(bits, numbers))
        for report in self.reports:
            if report.when.holds(*after):
                after = after[0] | report.made, self._measured(after[1], report.slots)
        for holds, fails in self.rules:
            is_worse = holds.holds(*state) or (fails.holds(*after) and not fails.holds(*state))
            if is_worse and not holds.holds(*after):
                return None
        return after

    def _with_processes(self, state: State) -> State:
        bits, numbers = state
        for each in self.processes:
            if (state[0] | self.started) & each.bit:
                if not each.unless.holds(*state):
                    for change in each.effects.changes:
                        bits &= ~change.cleared
                    numbers = each.effects.assigned(state[0], numbers, is_certain=False)
                bits &= ~whole_facts(each.bit)
                bits |= each.bit if each.when.holds(*state) else each.bit << 1
        return bits, numbers

    def _measured(self, numbers: Numbers, slots: tuple[int, ...]) -> Numbers:
        """A value that is measured in passing is expected to be what it was."""
        is_in_passing, after = bool(self.action.skill.effects), list(numbers)
        for slot in slots:
            if after[slot] is not UNLIMITED and not (is_in_passing and is_a_value(after[slot])):
                after[slot] = MEASURED
        return tuple(after)


def _new_value(effect: Fact, code: Encoding) -> Any:
    if not isinstance(effect, Comparison):
        return None
    if isinstance(effect.right, Reading):
        return code.function(effect.right.sources, effect.right.value_in)
    return MEASURED if isinstance(effect.right, Pose) else effect.right


def _reports(action: Action, code: Encoding) -> list[Report]:
    reports = []
    for case in action.senses:
        facts = dict.fromkeys(fact for fact, _ in case.literals)
        made = sum(map(code.sensed_bit, code.facts.intersection(facts)))
        slots = tuple(slot for reading, slot in code.slots.items() if reading in facts)
        if made or slots:
            reports.append(Report(code.test(case.when), made, slots))
    return reports


def _duration(action: Action, code: Encoding) -> Function | float:
    sources = sources_of(action.duration)
    if not sources:
        return action.seconds({})
    if action.origin not in (None, action.destination) and sources == (POSITION,):
        return action.seconds({POSITION: (action.origin,)})
    return code.function(sources, action.seconds)
