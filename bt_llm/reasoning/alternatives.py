"""The goals within reach that resemble one which is not."""

from collections.abc import Iterator
from itertools import islice

from bt_llm.language.conditions import Condition, Fact
from bt_llm.reasoning.belief import Belief
from bt_llm.reasoning.formulas import Literal, literals
from bt_llm.reasoning.situation import Situation

_LISTED = 4


def alternatives(goal: Condition, situation: Situation, began: Belief) -> list[Fact]:
    """The goal's facts with one thing swapped: the most alike first, and last resorts after them.

    A fact's subject is only swapped for one of its kind, but any other place may serve. What was
    true when the task `began` is no alternative to it.
    """
    scene, belief, expander = situation.scene, situation.belief, situation.expander
    things = scene.vocabulary.things
    likeness = {}
    for fact, value in islice(literals(scene.formula(goal)), _LISTED):
        roles = scene.vocabulary.predicates[fact.predicate].values()
        for index, (thing, role) in enumerate(zip(fact.args, roles, strict=True)):
            for other in scene.vocabulary.members[role] if value else ():
                swapped = Fact(fact.predicate, (*fact.args[:index], other, *fact.args[index + 1 :]))
                shared = len((things[thing] & things[other]) - scene.domain.types[role])
                if (shared or index) and swapped not in belief.true and swapped not in began.true:
                    likeness[Literal(swapped, True)] = shared

    def best(*, last_resorts: bool) -> Iterator[Fact]:
        ranked = sorted(likeness, key=lambda each: -likeness[each])
        fitting = (each for each in ranked if expander.is_last_resort(each) == last_resorts)
        return islice((each.fact for each in fitting if expander.may_reach(each, belief)), _LISTED)

    return [*best(last_resorts=False), *best(last_resorts=True)]
