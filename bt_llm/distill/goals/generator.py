"""Plans drawn at random for a scene, each with the phrase that asks for it."""

import random
from collections.abc import Callable, Iterator
from itertools import permutations
from typing import NamedTuple

from bt_llm.distill.goals.effects import EffectGenerator, GroundEffect, draws
from bt_llm.distill.goals.subjects import SubjectGenerator
from bt_llm.distill.phrases.naming import as_term, names_in
from bt_llm.distill.phrases.phrase import CHORE, ORDER, REQUEST, THINGS, Name, Phrase, phrase
from bt_llm.language.domains import Things
from bt_llm.planners.chat.replies import PlanData, is_refusal
from bt_llm.planners.formats.commands.verbs import verbs
from bt_llm.planners.formats.commands.writing import as_commands
from bt_llm.reasoning.situation import Situation

_SAME_THING = 0.3  # the share of second parts that are about the same thing
_STATED = 0.15  # the share of parts that are no bare order: the cup goes on the shelf
_IT = phrase(THINGS, "it")
_BOTH = "[do_this], and also [do_that]"
_SHARED_VERB = {
    "sequence": "first [do_this], then likewise [other]",
    "fallback": "[do_this]; only if that fails, likewise [other]",
}


class WordedGoal(NamedTuple):
    """A plan, and the phrase that asks for it."""

    plan: PlanData
    phrase: Phrase
    is_ordered: bool = True

    @property
    def readings(self) -> list[PlanData]:
        """The plans that are right for the phrase: every order of its parts, if it gives none."""
        return [self.plan] if self.is_ordered else list(map(list, permutations(self.plan)))


class GoalGenerator:
    """Draws goals of many shapes. Those things in `hinted` may be described instead of named."""

    def __init__(self, situation: Situation, hinted: Things, rng: random.Random) -> None:
        self._domain, self._rng = situation.scene.domain, rng
        self._subjects = SubjectGenerator(situation, hinted, rng)
        self._effects = EffectGenerator(situation, rng)
        self._shapes: dict[Callable[[], WordedGoal], int] = {
            self._request: 9,
            self._order_as_request: 9,
            self._with_exception: 5,
            self._with_distractor: 3,
            self._two_effects: 4,
            self._both: 4,
            self._two_in_order: 7,
            self._three_in_order: 2,
            self._branching: 4,
            self._fallback: 3,
            self._guarded: 3,
            self._shared_verb: 3,
            self._with_rule: 3,
            self._unsupported: 3,
        }

    def samples(self, tries: int) -> Iterator[WordedGoal]:
        """Yield up to so many goals: a try gives none if the scene has nothing for its shape."""
        return draws(self._sample, tries)

    def _sample(self) -> WordedGoal:
        (shape,) = self._rng.choices(list(self._shapes), list(self._shapes.values()))
        goal = shape()
        if is_refusal(goal.plan):
            return goal
        return goal._replace(plan=as_commands(goal.plan, verbs(self._domain)))

    def _request(self) -> WordedGoal:
        return self._order(REQUEST, plain=0.4)

    def _order_as_request(self) -> WordedGoal:
        goal = self._order(ORDER, plain=0.4)
        return goal._replace(phrase=phrase(REQUEST, "[do_this]", do_this=goal.phrase))

    def _with_exception(self) -> WordedGoal:
        """Draw a goal with its exception apart from its noun: "A drink, please, only no tea"."""
        effect = self._effects.sample()
        whole, rest, thing = self._subjects.with_exception(effect)
        task = effect.request_phrase(self._style(), whole.phrase)
        said = phrase(REQUEST, "[do_this], except [thing]", do_this=task, thing=thing)
        return WordedGoal({"achieve": rest.goal(effect)}, said)

    def _with_distractor(self) -> WordedGoal:
        """Draw a goal that names another thing, as of no interest or to be left alone."""
        goal, thing = self._order(plain=1), self._effects.sample().args[0]
        if thing in names_in(goal.plan):
            raise IndexError
        if self._rng.random() < 0.5:
            said = _joined("[do_this]; never mind [thing]", goal, thing=Name(thing))
            return WordedGoal(goal.plan, said)
        said = _joined("[do_this], and never touch [thing]", goal, thing=Name(thing))
        rule = self._effects.first_change(thing).text()
        return WordedGoal({"never": rule, "child": goal.plan}, said)

    def _two_effects(self) -> WordedGoal:
        """Draw two goals for one thing: "Warm the pie, and bring it"."""
        first, second = self._effects.pair()
        return _sequence(_BOTH, _single(first), _single(second, subject=_IT))

    def _both(self) -> WordedGoal:
        return _sequence(_BOTH, self._order(), self._order())._replace(is_ordered=False)

    def _two_in_order(self) -> WordedGoal:
        return _sequence("first [do_this], then [do_that]", self._order(), self._order())

    def _three_in_order(self) -> WordedGoal:
        goals = [self._order(plain=1) for _ in range(3)]
        return _sequence("first [do_this], then [do_that], then [do_more]", *goals)

    def _branching(self) -> WordedGoal:
        test, this, that = self._effects.condition(), self._order(), self._order()
        if self._rng.random() < _SAME_THING:
            this = _single(self._effects.about(test.args[0]))
        fact = test.condition_phrase()
        said = _joined("if [fact], [do_this]; if not, [do_that]", this, that, fact=fact)
        return WordedGoal({"if": test.text(), "then": this.plan, "else": that.plan}, said)

    def _fallback(self) -> WordedGoal:
        this, that = _single(first := self._effects.sample(), self._style()), self._order(plain=1)
        if first.args[1:] and self._rng.random() < 2 * _SAME_THING:
            that = _single(self._effects.about(first.args[0]), subject=_IT)
        said = _joined("[do_this]; only if that fails, [do_that]", this, that)
        return WordedGoal({"fallback": [this.plan, that.plan]}, said)

    def _shared_verb(self) -> WordedGoal:
        """Draw two goals whose verb is said once: "Bring the cup first, and then the plate"."""
        effect = self._effects.sample()
        this, other = _single(effect, self._style()), self._subjects.other(effect)
        node, template = self._rng.choice(list(_SHARED_VERB.items()))
        that = {"achieve": effect.text(as_term(other))}
        return WordedGoal({node: [this.plan, that]}, _joined(template, this, other=Name(other)))

    def _guarded(self) -> WordedGoal:
        test, goal = self._effects.condition(), self._order()
        said = _joined("[do_this], but stop at once if [fact]", goal, fact=test.condition_phrase())
        return WordedGoal({"stop_if": test.text(), "child": goal.plan}, said)

    def _with_rule(self) -> WordedGoal:
        goal, forbidden = self._order(), self._effects.sample()
        rule, barred = forbidden.text(), forbidden.request_phrase(ORDER)
        if self._rng.random() < 0.25:
            too = self._effects.sample()
            rule += f" or {too.text()}"
            barred = phrase(ORDER, "[one] or [other]", one=barred, other=too.request_phrase(ORDER))
        said = _joined("[do_this], and never [do_that]", goal, do_that=barred)
        return WordedGoal({"never": rule, "child": goal.plan}, said)

    def _unsupported(self) -> WordedGoal:
        thing = Name(self._effects.sample().args[0])
        said = phrase(CHORE, "do another chore to [thing]", thing=thing)
        if self._rng.random() < 0.3:
            said = _joined(_BOTH, self._order(), do_that=said)
        return WordedGoal({"refuse": "I have no skill for that."}, said)

    def _order(self, style: str | None = None, plain: float = 0.8) -> WordedGoal:
        """Draw a goal of one effect. `plain` is the chance that it is about one named thing."""
        effect, style = self._effects.sample(), style or self._style()
        if not effect.args or self._rng.random() < plain:
            return _single(effect, style)
        subject = self._subjects.sample(effect)
        said = effect.request_phrase(style, subject.phrase)
        return WordedGoal({"achieve": subject.goal(effect)}, said)

    def _style(self) -> str:
        return REQUEST if self._rng.random() < _STATED else ORDER


def _single(effect: GroundEffect, style: str = ORDER, subject: Phrase | None = None) -> WordedGoal:
    return WordedGoal({"achieve": effect.text()}, effect.request_phrase(style, subject))


def _sequence(template: str, *goals: WordedGoal) -> WordedGoal:
    return WordedGoal({"sequence": [goal.plan for goal in goals]}, _joined(template, *goals))


def _joined(template: str, *goals: WordedGoal, **others: Phrase | Name) -> Phrase:
    tasks = zip(("do_this", "do_that", "do_more"), (goal.phrase for goal in goals), strict=False)
    return phrase(REQUEST, template, **dict(tasks), **others)
