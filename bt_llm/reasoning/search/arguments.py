"""Choosing the arguments that a goal leaves open, without listing every combination."""

import math
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from functools import cached_property
from itertools import islice
from typing import Any

from bt_llm.language.conditions import Atom, Condition, Junction, Variable, atoms
from bt_llm.language.conditions.facts import Fact
from bt_llm.language.domains import Skill
from bt_llm.reasoning.checkpoints import checkpoint
from bt_llm.reasoning.state.belief import Belief
from bt_llm.reasoning.state.formulas import FALSE, TRUE, AtLeast, Formula, IsKnown, Literal
from bt_llm.reasoning.state.rules import Rules
from bt_llm.reasoning.state.scene import Scene

Args = Mapping[str, Any]
Rank = Callable[[Literal | IsKnown], float]  # lower is more promising

_LAST_RESORT, _AGAINST_A_RULE = 10, 2  # added to a rank
_TRIED_ON_RULES = 6  # things that keep them, after which the rest are taken not to


class Arguments:
    """Fills in a skill's parameters one at a time, the most promising things first.

    It leaves out those that a fixed fact rules out, such as a place with no link. Without a belief
    it knows no such fact. Given all the `possible` facts, it leaves out those that need any other.
    """

    def __init__(
        self,
        scene: Scene,
        belief: Belief | None = None,
        rank: Rank = lambda _: 0,
        possible: Collection[Fact] | None = None,
        rules: Sequence[Rules] = (),
    ) -> None:
        self._rules = [each for each in rules if each.subjects]
        self._scene = scene
        self._belief = belief
        self._rank = rank
        self._possible = possible
        self._fixed = scene.domain.fixed if belief else frozenset()
        # The predicates of which it can list every fact that may be true.
        self._closed = self._fixed if possible is None else frozenset(scene.domain.predicates)
        self._on_closed: dict[str, set[int]] = {}  # by skill, the requirements that name one

    def rank(self, formula: Formula) -> float:
        """Return the sum of the ranks of what a formula needs, or infinity if it can never hold."""
        if isinstance(formula, AtLeast):
            if formula.need > len(formula.parts):
                return math.inf
            return sum(sorted(map(self.rank, formula.parts))[: formula.need])
        if isinstance(formula, Literal) and self._belief and type(fact := formula.fact) is Fact:
            if fact.predicate in self._fixed and (value := self._belief.value(formula)) is not None:
                return 0 if value else math.inf
            if formula.value and self._possible is not None and fact not in self._possible:
                return math.inf
        return self._rank(formula)

    def completions(self, skill: Skill, given: Args, goal: Literal | None) -> Iterator[Args]:
        """Yield the skill's full arguments that agree with those given and do not need the goal."""
        args = dict(given)
        for name, kind in skill.params.items():
            if not isinstance(kind, str):
                if "default" not in kind:
                    return
                args[name] = kind["default"]
            elif name in args and args[name] not in self._scene.vocabulary.members[kind]:
                return
        if not self._is_ruled_out(skill, args, goal):
            yield from self._extended(skill, args, goal)

    def are_few(self, skill: Skill, given: Args) -> bool:
        """Return whether fixed facts list the things for each open parameter, as links do."""
        names = (name for name, kind in skill.params.items() if isinstance(kind, str))
        needs = Junction("and", skill.requires)
        return all(
            x in given or self._listed(needs, x, given, self._fixed) is not None for x in names
        )

    def _extended(self, skill: Skill, args: Args, goal: Literal | None) -> Iterator[Args]:
        options = {
            name: self._things(skill, name, args, goal) for name in skill.params if name not in args
        }
        if not options:
            yield {name: args[name] for name in skill.params}
            return
        name = min(options, key=lambda each: len(options[each]))
        for thing in options[name]:
            yield from self._extended(skill, {**args, name: thing}, goal)

    def _things(self, skill: Skill, name: str, args: Args, goal: Literal | None) -> list[str]:
        """Return the things for one more parameter, ranked by the requirements that it settles."""
        checkpoint()
        grounder, members = (
            self._scene.grounder,
            self._scene.vocabulary.members[str(skill.params[name])],
        )
        listed = self._listed(Junction("and", skill.requires), name, args, self._closed)
        settled = [
            (index, used)
            for index, used in grounder.parameters_used(skill)
            if name in used and all(each == name or each in args for each in used)
        ]
        is_the_last = len(args) + 1 == len(skill.params)
        ranks = {}
        for thing in members if listed is None else filter(members.__contains__, sorted(listed)):
            more = {**args, name: thing}
            needs = [grounder.requirement(skill, *each, more) for each in settled]
            if goal not in needs and (rank := sum(map(self.rank, needs))) < math.inf:
                is_last_resort = is_the_last and grounder.formula(skill.last_resort, more) is TRUE
                ranks[thing] = rank + _LAST_RESORT * is_last_resort
        things = sorted(ranks, key=ranks.__getitem__)
        if is_the_last and self._rules and skill.name not in self._scene.domain.destinations:
            keeping = (x for x in things if self._keeps_the_rules(skill, {**args, name: x}))
            first = dict.fromkeys(islice(keeping, _TRIED_ON_RULES))
            for thing in ranks.keys() - first.keys():
                ranks[thing] += _AGAINST_A_RULE
            things.sort(key=ranks.__getitem__)
        return things

    def _keeps_the_rules(self, skill: Skill, args: Args) -> bool:
        """Return whether the action's effects would break no rule, were it to run now."""
        assert self._belief
        action = self._scene.action(skill.name, {name: args[name] for name in skill.params})
        changed = self._belief.learn(x for x in action.outcomes if type(x.fact) is Fact)
        return not any(each.breach(self._belief, changed) for each in self._rules)

    def _is_ruled_out(self, skill: Skill, args: Args, goal: Literal | None) -> bool:
        """Return whether the skill needs a fixed fact that is false, or the goal itself."""
        grounder = self._scene.grounder
        if skill.name not in self._on_closed:
            names = ({atom.predicate for atom in atoms(each)} for each in skill.requires)
            self._on_closed[skill.name] = {i for i, each in enumerate(names) if each & self._closed}
        for index, used in grounder.parameters_used(skill):
            if all(name in args for name in used):
                formula = grounder.requirement(skill, index, used, args)
                if formula is FALSE or _requires(formula, goal):
                    return True
                if index in self._on_closed[skill.name] and self.rank(formula) == math.inf:
                    return True
        return False

    def _listed(
        self, condition: Condition, name: str, args: Args, closed: Collection[str]
    ) -> set[str] | None:
        """Return the only things with which a condition may hold, or None if any may do."""
        match condition:
            case Atom(predicate, terms) if predicate in closed and Variable(name) in terms:
                things = (args.get(x.name) if isinstance(x, Variable) else x for x in terms)
                keys: list[tuple[Any, ...]] = [
                    (predicate, i, thing) for i, thing in enumerate(things) if thing is not None
                ]
                rows = min((self._index[key] for key in keys or [(predicate,)]), key=len)
                return {row[terms.index(Variable(name))] for row in rows}
            case Junction(word, parts):
                found = [self._listed(part, name, args, closed) for part in parts]
                sets = [each for each in found if each is not None]
                if sets and word == "and":
                    return set.intersection(*sets)
                return set.union(*sets) if sets and len(sets) == len(found) else None
        return None

    @cached_property
    def _index(self) -> dict[tuple[Any, ...], list[tuple[str, ...]]]:
        """The arguments of the facts that it can list, by predicate and by each argument."""
        assert self._belief
        index = defaultdict[tuple[Any, ...], list[tuple[str, ...]]](list)
        for predicate, args in self._possible or (*self._belief.true, *self._belief.unknown):
            if predicate in self._closed:
                index[predicate,].append(args)
                for position, thing in enumerate(args):
                    index[predicate, position, thing].append(args)
        return index


def _requires(formula: Formula, goal: Literal | None) -> bool:
    """Return whether a formula cannot hold unless the goal does."""
    if isinstance(formula, AtLeast) and goal:
        return formula.is_conjunction and goal.fact in formula.split[not goal.value]
    return formula == goal
