"""Why a task has no plan: the condition that nothing brings about, and what is unknown."""

from collections.abc import Collection
from typing import NamedTuple

from bt_llm.language.conditions.facts import POSITION, Fact, is_plain_fact
from bt_llm.reasoning.search.relaxation import Costs, Relaxation
from bt_llm.reasoning.search.task import Task
from bt_llm.reasoning.state.belief import Belief
from bt_llm.reasoning.state.formulas import AtLeast, Formula, IsKnown, Literal, condition_of


class Barrier(NamedTuple):
    """What the relaxation could not reach. The proof stands for as long as none of it is true.

    A search through many places asks for the same goal after each look, and so is spared the work.
    """

    belief: Belief
    unreached: frozenset[Literal]
    possible: Collection[Fact] | None  # any other fact was taken to be out of reach
    fixed: frozenset[str]

    def stands_in(self, belief: Belief) -> bool:
        """Return whether the proof holds for another belief, which knows no less."""
        if (belief.pending, belief.sensed) != (self.belief.pending, self.belief.sensed):
            return False
        return not any(self._may_open(fact, belief) for fact in self.belief.differences(belief))

    def _may_open(self, changed: Fact, belief: Belief) -> bool:
        if not is_plain_fact(changed):
            return not all(is_plain_fact(fact) for fact, _ in self.unreached)
        is_true = changed in belief.true
        return (
            changed in belief.unknown
            or changed.predicate in self.fixed
            or (changed, is_true) in self.unreached
            or (is_true and self.possible is not None and changed not in self.possible)
        )


class NoPlan(NamedTuple):
    """The end of a search without a plan."""

    cause: str
    is_proved: bool = True  # that no plan can do with what the robot knows now
    blockers: tuple[Literal, ...] = ()  # unknown facts that might open a way
    barrier: Barrier | None = None

    def again(self, belief: Belief) -> "NoPlan | None":
        """Return the same result for a later belief, if the same proof holds there."""
        if not (self.barrier and self.barrier.stands_in(belief)):
            return None
        settled = self.barrier.belief.unknown - belief.unknown
        blockers = tuple([each for each in self.blockers if each[0] not in settled])
        return self._replace(blockers=blockers, barrier=self.barrier._replace(belief=belief))


def out_of_reach(goal: Formula, task: Task, relaxation: Relaxation, costs: Costs) -> NoPlan:
    """Follow what the relaxation has not reached, from the goal down to where the trail ends."""
    relevance = task.relevance
    unreached: list[Literal | IsKnown] = []  # each after those that it needs
    seen, stack = set(), [(goal, False)]
    while stack:
        formula, is_done = stack.pop()
        if is_done:
            assert not isinstance(formula, AtLeast)
            unreached.append(formula)
        elif formula not in seen and not relaxation.reaches(task.code.test(formula), costs):
            seen.add(formula)
            if isinstance(formula, AtLeast):
                below = list(formula.parts)
            else:
                stack.append((formula, True))
                ways = relevance.ways.get(formula, ())
                below = [need for way in ways for need in (way.action.needs, way.when)]
            stack += ((each, False) for each in reversed(below))
    unknown = (x for x in unreached if isinstance(x, Literal) and relevance.belief.value(x) is None)
    named = [x for x in unreached if x in relevance.ways]
    if ends := [each for each in named if not relevance.ways[each]]:
        cause = f"no skill that the engine can choose brings about {condition_of(ends[0])}"
    else:
        cause = (
            f"nothing can bring about {condition_of(named[-1])}" if named else "it is never true"
        )
    if not (blockers := tuple(unknown)) or any(isinstance(x, IsKnown) for x in unreached):
        return _unless_a_race(task, NoPlan(cause, blockers=blockers))
    beyond = (x for x in relevance.mentioned if not relaxation.reaches(task.code.test(x), costs))
    barrier = Barrier(
        relevance.belief, frozenset(beyond), relevance.levels, relevance.scene.domain.fixed
    )
    return NoPlan(cause, blockers=blockers, barrier=barrier)


def exhausted(task: Task, cause: str) -> NoPlan:
    """Return the result of a search that has tried every state."""
    belief = task.relevance.belief
    wanted = (each for each in task.relevance.ways if isinstance(each, Literal))
    unknown = (each for each in wanted if belief.value(each) is None)
    places = belief.exclusion.positions | {POSITION}
    blockers = tuple(each for each in unknown if each.fact not in places)
    return _unless_a_race(task, NoPlan(cause, blockers=blockers))


def _unless_a_race(task: Task, result: NoPlan) -> NoPlan:
    """Withdraw a proof if a plan might be quicker than a delayed effect, which is never tried."""
    relevance = task.relevance
    started = (each for action in relevance.actions for each in action.processes)
    for process in (*sorted(relevance.belief.pending), *started):
        for effect in process.effects:
            rivals = relevance.belief.excluded_by(effect.fact) if effect.value else ()
            undone = {effect.opposite, *(Literal(rival, True) for rival in rivals)}
            if not result.blockers and not undone.isdisjoint(relevance.wanted):
                cause = f"{process.starter} leads to {effect} after {process.seconds:g} s"
                return NoPlan(
                    f"{cause}, and the engine plans no race against that", is_proved=False
                )
    return result
