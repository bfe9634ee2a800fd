"""Plans drawn at random for a scene, each with a stiff gloss for the teacher to put into words."""

import random
import re
from collections.abc import Callable
from itertools import permutations
from typing import NamedTuple

from bt_llm.distill.catalogue import fixtures, spoken, terms_of
from bt_llm.language.conditions import Constant, Variable
from bt_llm.language.domains import Clause, Skill
from bt_llm.language.facts import Fact
from bt_llm.planners.commands.examples import as_commands
from bt_llm.planners.commands.verbs import verbs
from bt_llm.planners.dialogue import Plan
from bt_llm.planners.extremes import rankable
from bt_llm.reasoning.situation import Situation


class Goal(NamedTuple):
    plan: Plan
    gloss: str
    is_ordered: bool = True

    @property
    def readings(self) -> list[Plan]:
        """The plans that ask for the same."""
        return [self.plan] if self.is_ordered else list(map(list, permutations(self.plan)))


class _Effect(NamedTuple):
    skill: Skill
    clause: Clause
    args: tuple[str, ...]

    def text(self, subject: str | None = None) -> str:
        first = [subject] if subject else map(_written, self.args[:1])
        args = ", ".join([*first, *map(_written, self.args[1:])])
        return f"{'not ' * (not self.clause.value)}{self.clause.atom.predicate}({args})"


class Goals:
    """A draw that the scene has nothing for raises IndexError, as random.choice does."""

    def __init__(self, situation: Situation, rng: random.Random) -> None:
        self._scene, self._belief, self._rng = situation.scene, situation.belief, rng
        self._domain = domain = situation.scene.domain
        self._members = situation.scene.vocabulary.members
        self._fixtures = fixtures(domain)
        uses = [word for task in domain.examples.tasks for word in terms_of(task.plan)]
        self._effects = [
            (skill, clause)
            for skill in domain.skills.values()
            for clause in skill.effects
            if clause.atom.predicate in domain.predicates
            for _ in range(2 + uses.count(clause.atom.predicate) // 2)  # as the examples ask
        ]
        self._shapes: dict[Callable[[], Goal], int] = {
            self._one: 4,
            self._hinted: 3,
            self._several: 4,
            self._in_turn: 4,
            self._of_a_kind: 4,
            self._counted: 3,
            self._all_from: 1,
            self._branching: 2,
            self._fallback: 1,
            self._guarded: 1,
            self._ruled: 1,
            self._extreme: 8 * bool(rankable(domain)),
        }

    def sample(self) -> Goal:
        (shape,) = self._rng.choices(list(self._shapes), list(self._shapes.values()))
        goal = shape()
        return goal._replace(plan=as_commands(goal.plan, verbs(self._domain)))

    def _one(self) -> Goal:
        effect = self._effect()
        return Goal({"achieve": effect.text()}, self._gloss(effect))

    def _hinted(self) -> Goal:
        effect = self._effect()
        hint = (
            f" (say what it is needed for or what it is like, and never '{spoken(effect.args[0])}')"
        )
        return Goal({"achieve": effect.text()}, self._gloss(effect) + hint)

    def _several(self) -> Goal:
        effects = [first := self._effect()]
        for _ in range(self._rng.choice([1, 1, 2])):
            effects.append(self._effect(self._rng.choice([None, None, *first.args[:1]])))
        goal = " and ".join(effect.text() for effect in effects)
        return Goal({"achieve": goal}, ", and ".join(map(self._gloss, effects)), is_ordered=False)

    def _in_turn(self) -> Goal:
        goals = [self._one() for _ in range(self._rng.choice([2, 2, 2, 3]))]
        gloss = "first " + ", then ".join(goal.gloss for goal in goals)
        return Goal({"sequence": [goal.plan for goal in goals]}, gloss)

    def _of_a_kind(self) -> Goal:
        effect, word = self._effect(), self._rng.choice(["any", "all"])
        kind = self._kind(effect)
        test, but = self._exception(effect)
        what = f"{'any one' if word == 'any' else 'every'} {spoken(kind)}{but}"
        goal = f"{word}({effect.text('x')} for x in {kind}{test and ' if ' + test})"
        return Goal({"achieve": goal}, self._gloss(effect, what))

    def _counted(self) -> Goal:
        """Sometimes more than there are, which the engine refuses."""
        effect, count = self._effect(), self._rng.choice([2, 2, 2, 3, 3, 4, 5])
        among = effect.args[0] if self._rng.random() < 0.3 else self._kind(effect)
        goal = f"count({effect.text('x')} for x in {_written(among)}) >= {count}"
        return Goal({"achieve": goal}, self._gloss(effect, f"{count} {spoken(among)}s"))

    def _all_from(self) -> Goal:
        effect = self._effect()
        facts = (fact for fact in sorted(self._belief.true) if fact.args[:1] == effect.args[:1])
        name, (_, place) = self._rng.choice([fact for fact in facts if len(fact.args) == 2])
        test, but = self._exception(effect)
        loop = f"for x in {self._roles(effect.clause)[0]} if {name}(x, {_written(place)})"
        goal = f"all({effect.text('x')} {loop}{test and ' and ' + test})"
        what = f"everything that is now {spoken(name)} {spoken(place)}{but}"
        return Goal({"achieve": goal}, self._gloss(effect, what))

    def _branching(self) -> Goal:
        (test, meaning), then, other = self._test(), self._one(), self._one()
        plan = {"if": test, "then": then.plan, "else": other.plan}
        return Goal(plan, f"if {meaning}, {then.gloss}; if not, {other.gloss}")

    def _fallback(self) -> Goal:
        first, second = self._one(), self._one()
        gloss = f"try to {first.gloss}; only if that fails, {second.gloss}"
        return Goal({"fallback": [first.plan, second.plan]}, gloss)

    def _guarded(self) -> Goal:
        (test, meaning), goal = self._test(), self._one()
        gloss = f"{goal.gloss}, but stop at once if {meaning}"
        return Goal({"stop_if": test, "child": goal.plan}, gloss)

    def _ruled(self) -> Goal:
        goal, forbidden = self._one(), self._effect()
        gloss = f"{goal.gloss}, and never {self._gloss(forbidden)}"
        return Goal({"never": forbidden.text(), "child": goal.plan}, gloss)

    def _extreme(self) -> Goal:
        effect, key = self._effect(), self._rng.choice(list(rankable(self._domain)))
        kind = self._rng.choice(self._scene.things[effect.args[0]])
        word, amount = self._rng.choice([("min", "least"), ("max", "most")])
        what = f"the {spoken(kind)} with the {amount} {spoken(key)}"
        goal = effect.text(f"{word}({kind}, key={key})")
        return Goal({"achieve": goal}, self._gloss(effect, what))

    def _effect(self, subject: str | None = None) -> _Effect:
        members = self._members
        skill, clause = self._rng.choice(
            [
                (skill, clause)
                for skill, clause in self._effects
                if not subject or any(subject in members[role] for role in self._roles(clause)[:1])
            ]
        )
        args = [self._thing(role) for role in self._roles(clause)]
        return _Effect(skill, clause, (subject, *args[1:]) if subject else tuple(args))

    def _thing(self, role: str) -> str:
        usual = [name for name in self._fixtures if name in self._members[role]]
        is_usual = usual and self._rng.random() < 0.35
        return self._rng.choice(usual if is_usual else list(self._members[role]))

    def _roles(self, clause: Clause) -> list[str]:
        return list(self._domain.predicates[clause.atom.predicate].params.values())

    def _kind(self, effect: _Effect) -> str:
        """A category of its subject, or else a type."""
        labels = self._scene.things[effect.args[0]]
        return self._rng.choice(
            [each for each in labels if each not in self._domain.types] or labels
        )

    def _exception(self, effect: _Effect) -> tuple[str, str]:
        name = effect.args[0]
        return self._rng.choice([("", ""), (f"x != {_written(name)}", f" (not {spoken(name)})")])

    def _test(self) -> tuple[str, str]:
        effect = self._effect()
        fact = Fact(effect.clause.atom.predicate, effect.args)
        return str(fact).replace('"', "'"), self._described(fact, None)

    def _gloss(self, effect: _Effect, subject: str | None = None) -> str:
        """In the words of the skill, if that names the same things."""
        skill, clause, args = effect
        said = [subject or spoken(args[0]), *map(spoken, args[1:])] if args else []
        names = [arg.name if isinstance(arg, Variable) else "" for arg in clause.atom.args]
        fields = re.findall(r"\{(\w+)\}", skill.description)
        if skill.description and clause.when == Constant(True) and set(fields) == set(names):
            return re.sub(
                r"\{(\w+)\}", lambda field: said[names.index(field[1])], skill.description
            )
        described = self._described(Fact(clause.atom.predicate, args), subject)
        return f"see to it that {'it is not so that ' * (not clause.value)}{described}"

    def _described(self, fact: Fact, subject: str | None) -> str:
        said = [*filter(None, [subject]), *map(spoken, fact.args[bool(subject) :])]
        description = self._domain.predicates[fact.predicate].description
        return f"{spoken(fact.predicate)}({', '.join(said)})" + f" [{description}]" * bool(
            description
        )


def _written(name: str) -> str:
    """As a model writes it in JSON."""
    return name if name.isidentifier() else repr(name)
