"""One episode of a suite, and how its end is judged."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from bt_llm.language.conditions.facts import Fact
from bt_llm.language.trees import Tree
from bt_llm.reasoning.state.belief import Belief
from bt_llm.reasoning.state.formulas import Formula, literals
from bt_llm.result import Result
from bt_llm.runtime.robot import Robot

DATA = Path(__file__).with_name("data")


@dataclass(frozen=True, kw_only=True)
class Case:
    """An instruction in a world, with the test of whether a run's result is right."""

    name: str
    group: str
    instruction: str
    world: Mapping[str, Any]  # a world file's data
    label: str | None  # what must come of it, for people; None if it cannot be done
    is_right: Callable[[Result], bool]
    tree: Tree | None = None  # run in place of the instruction
    robot: str | Callable[[], Robot] = "sim"
    measures: Callable[[Result], Mapping[str, float]] | None = None  # the suite's own
    seed: int = 0
    doubt: str | None = None  # why its published label is plainly wrong
    is_ambiguous: bool = False  # its words fit several things, so the robot should ask
    answer: str | None = None  # what the person says to one question
    wanted: tuple[str, ...] = ()  # the goal's things, by which a person with no `answer` chooses


@dataclass(frozen=True)
class Selection:
    """What the command line says about which cases to make."""

    data: Path | None
    split: str | None
    seeds: range


def things_in(goal: Formula) -> tuple[str, ...]:
    """Return the things that a goal names."""
    return tuple(thing for fact, _ in literals(goal) for thing in fact.args)


def reaches(
    goal: Formula, start: Belief, end: Belief, is_incidental: Callable[[Fact], bool]
) -> bool:
    """Return whether the goal holds at the end, and no thing was changed needlessly.

    A thing's change is needless if the goal holds without it, unless its facts are incidental.
    """
    changes = [fact for fact in start.differences(end) if not is_incidental(fact)]
    by_thing = ({f for f in changes if f.args[:1] == fact.args[:1]} for fact in changes)
    return end.holds(goal) and not any(_undone(each, start, end).holds(goal) for each in by_thing)


def _undone(facts: Collection[Fact], start: Belief, end: Belief) -> Belief:
    """Return the end state with these facts as they were at the start."""
    true = end.true.difference(facts) | start.true.intersection(facts)
    unknown = end.unknown.difference(facts) | start.unknown.intersection(facts)
    return Belief(end.exclusion, true, unknown)
