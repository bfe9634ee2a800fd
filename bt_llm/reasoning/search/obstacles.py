"""Why a task has no plan: the condition that nothing brings about, and what is unknown."""

from typing import NamedTuple

from bt_llm.reasoning.search.relaxation import Costs, Relaxation
from bt_llm.reasoning.search.task import Task
from bt_llm.reasoning.state.formulas import AtLeast, Formula, IsKnown, Literal, condition_of


class NoPlan(NamedTuple):
    """The end of a search without a plan."""

    cause: str
    is_proved: bool = True  # that no plan can do with what the robot knows now
    blockers: tuple[Literal, ...] = ()  # unknown facts that might open a way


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
    return NoPlan(cause, blockers=tuple(unknown))


def exhausted(task: Task, cause: str) -> NoPlan:
    """Return the result of a search that has tried every state."""
    belief = task.relevance.belief
    wanted = (each for each in task.relevance.ways if isinstance(each, Literal))
    unknown = (each for each in wanted if belief.value(each) is None)
    blockers = tuple(each for each in unknown if each.fact not in belief.exclusion.positions)
    return NoPlan(cause, blockers=blockers)
