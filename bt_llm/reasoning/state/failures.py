"""Why a node failed, in the same words from the gate and from a run."""

from typing import NamedTuple

from bt_llm.language.conditions import Condition, Constant
from bt_llm.language.conditions.facts import readings_of
from bt_llm.language.names import short_list
from bt_llm.language.trees import Check, For, Guard, Node, Timeout
from bt_llm.reasoning.state.actions import Action
from bt_llm.reasoning.state.belief import Belief
from bt_llm.reasoning.state.formulas import AtLeast, Formula, Literal, conjuncts
from bt_llm.reasoning.state.rules import Rules

UNDECIDED = "undecided"  # a failure code, and a verdict
REACTIVE_ATTEMPTS = 3  # after which a reactive fallback passes a child over


class Failure(NamedTuple):
    """Why a node failed: a code for programs, a message for people, and the node's place."""

    code: str
    message: str
    unknown: bool = False  # for lack of knowledge, which `invert` must not turn into success
    where: str = ""

    def __str__(self) -> str:
        return f"{self.code}: {self.message}"


def inverted(failure: Failure | None) -> Failure | None:
    """Return the result of an `invert`, given that of its child. None is success."""
    if not failure:
        return Failure("inverted", "the child of an invert succeeded")
    return failure if is_inconclusive(failure) else None


def is_inconclusive(failure: Failure) -> bool:
    """Tell whether it is a lack of knowledge or a skill's error, which say nothing of the world."""
    return failure.unknown or failure.code == "error"


def combined(failures: list[Failure]) -> Failure:
    """Return one failure for the failures of a node's children, given in order."""
    *earlier, last = dict.fromkeys(failures)
    message = "; before that, ".join([last.message, *map(str, reversed(earlier))])
    return last._replace(message=message, unknown=any(each.unknown for each in failures))


def unmet_condition(node: Node, value: bool | None) -> Failure:
    """Return the failure of a node whose condition is false or, for None, unknown."""
    state = "unknown" if value is None else "false"
    if isinstance(node, Check):
        return Failure(state, f"the check {node.condition} is {state}", value is None)
    if isinstance(node, Guard):
        return Failure("guard", f"the guard {node.condition} is {state}", value is None)
    return Failure("not_reached", f"after its steps, {node.condition} is {state}", value is None)


def skill_failure(action: Action, code: str, detail: str) -> Failure:
    """Return the failure that a skill reported. The detail defaults to the domain's description."""
    if not detail and code in action.skill.failures:
        detail = action.skill.failures[code].description
    return Failure(code, f"{action} failed" + (f": {detail}" if detail else ""))


def unmet_precondition(action: Action, belief: Belief) -> Failure:
    """Return a failure that names the part of the precondition that does not hold."""
    if Constant(False) in action.skill.requires:
        return Failure("precondition", f"this robot lacks the skill {action.skill.name}")
    missing = _nearest_unmet(action.precondition, belief)
    unknown = belief.value(action.precondition) is None
    if not isinstance(missing, Literal):
        needs = " and ".join(map(str, action.skill.requires))
        return Failure("precondition", f"{action} needs {needs}", unknown)
    state = "unknown" if belief.value(missing) is None else "not so"
    values = [
        f"{x} == {belief.readings[x]}" for x in readings_of(missing.fact) if x in belief.readings
    ]
    state += f" with {short_list(values)}" if values else ""
    return Failure("precondition", f"{action} needs {missing}, which is {state}", unknown)


def broken_rule(action: Action, belief: Belief, rules: Rules) -> Failure | None:
    """Return a failure if the action's effects would break a rule."""
    if not (rules.subjects and (breach := rules.breach(belief, action.changed(belief)))):
        return None
    if breach.is_on_the_way:
        cause = "its route is the robot's own choice; a goal would be given waypoints"
        return Failure(
            "rule", f"{action} could break the rule {breach.rule} on the way, as {cause}"
        )
    return Failure("rule", f"{action} would break the rule {breach.rule}")


def no_way(goal: Condition, cause: str, *, unknown: bool = False) -> Failure:
    """Return the failure of a goal for which there is no plan."""
    return Failure("unknown" if unknown else "no_way", f"cannot achieve {goal}: {cause}", unknown)


def undecided(goal: Condition, cause: str) -> Failure:
    """Return the failure of a goal whose search has ended with neither a plan nor a proof."""
    return Failure(UNDECIDED, f"no plan was found for {goal}: {cause}", unknown=True)


def not_found(goal: Condition, dead_end: Failure) -> Failure:
    """Return the failure of a goal whose search has found nothing."""
    message = f"cannot achieve {goal}: the robot has looked everywhere that it can"
    return Failure("not_found", message, dead_end.unknown)


def child_does_not_fit(thing: str, error: Exception) -> Failure:
    """Return the failure of an `each` or `choose` whose child cannot be linked for a thing."""
    return Failure("no_way", f"the child does not fit {thing}: {error}")


def timed_out(node: Timeout) -> Failure | None:
    """Return the result of a node whose time is up. To a `for` that is success."""
    if isinstance(node, For):
        return None
    return Failure("timeout", f"not done within {node.seconds:g} s")


def _nearest_unmet(formula: Formula, belief: Belief) -> Formula:
    """Return an unmet part. Of alternatives, follow the one whose first parts hold furthest."""
    while isinstance(formula, AtLeast) and formula.parts:
        unmet = [part for part in formula.parts if not belief.holds(part)]
        if formula.is_conjunction:
            formula = unmet[0]
        else:
            formula = max(unmet, key=lambda part: [belief.holds(p) for p in conjuncts(part)])
    return formula
