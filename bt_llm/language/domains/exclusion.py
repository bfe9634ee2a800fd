"""Mutual exclusion between facts, from the `exclusive` section of a domain.

Each entry there is a group of patterns, such as `at(x, _), holding(x)`. For each choice of things
for its variables, at most one fact that matches the group is true.
"""

from collections.abc import Iterator, Mapping
from functools import cache
from itertools import chain

from bt_llm.language.conditions import Atom, Variable
from bt_llm.language.conditions.facts import Fact, every_fact, is_plain_fact
from bt_llm.language.conditions.vocabulary import Vocabulary
from bt_llm.language.domains import Domain

_Group = tuple[int, frozenset[tuple[str, str]]]  # an entry, and the things for its variables


class Exclusion:
    """Tells which facts exclude each other, and from that which ones describe the robot."""

    def __init__(self, domain: Domain, vocabulary: Vocabulary) -> None:
        self._patterns = domain.exclusive
        self._vocabulary = vocabulary
        self._groups: dict[_Group, frozenset[Fact]] = {}
        self._rivals: dict[Fact, frozenset[Fact]] = {}
        self.groups_of = cache(self._groups_with)  # each is all the facts of which one is true
        places = vocabulary.members[vocabulary.place_type] if vocabulary.place_type else ()
        self.positions = frozenset(Fact(str(domain.position), (place,)) for place in places)

    def excluded_by(self, fact: Fact) -> frozenset[Fact]:
        """Return the facts that are false whenever this one is true."""
        if fact not in self._rivals:
            if not is_plain_fact(fact):  # not cached, since comparisons are countless
                return frozenset()
            self._rivals[fact] = frozenset().union(*self.groups_of(fact)) - {fact}
        return self._rivals[fact]

    def is_about_the_robot(self, fact: Fact) -> bool:
        """Tell whether it is true of one thing at a time, like the robot's place or load."""
        return any(
            len(group) == 1 and unify(group[0], fact) == {} and fact.args
            for group in self._patterns
        )

    def is_where_the_robot_is(self, fact: Fact) -> bool:
        """Tell whether it is about the robot and excludes no fact of another predicate."""
        is_alone = all(rival.predicate == fact.predicate for rival in self.excluded_by(fact))
        return is_alone and self.is_about_the_robot(fact)

    def is_held(self, fact: Fact) -> bool:
        """Tell whether it takes a thing out of its places, as holding(x) does for at(x, _)."""
        return any(
            len(group) > 1 and Variable("_") not in pattern.args and unify(pattern, fact)
            for group in self._patterns
            for pattern in group
        )

    def is_robot_position(self, fact: Fact) -> bool:
        """Tell whether it says where the robot or its arm is, which later work will change."""
        alike = (fact,) if fact.args else self.excluded_by(fact)
        return any(self.is_about_the_robot(each) and not self.is_held(each) for each in alike)

    def predicates_of_the_robot(self) -> list[str]:
        """Return the unary predicates that are true of one thing at a time."""
        lone = (group[0] for group in self._patterns if len(group) == 1)
        return [atom.predicate for atom in lone if atom.args == (Variable("_"),)]

    def rival_patterns(self, fact: Fact) -> Iterator[tuple[str, tuple[str | None, ...]]]:
        """Yield the predicate and arguments of the facts that exclude it. None is any thing."""
        for index, pairs in self.group_names(fact):
            bound = dict(pairs)
            for each in self._patterns[index]:
                args = (bound.get(x.name) if isinstance(x, Variable) else x for x in each.args)
                yield each.predicate, tuple(args)

    def group_names(self, fact: Fact) -> Iterator[_Group]:
        """Yield what identifies each of a fact's groups, without listing their facts."""
        for index, patterns in enumerate(self._patterns):
            for bound in (unify(pattern, fact) for pattern in patterns):
                if bound is not None:
                    yield index, frozenset(bound.items())

    def _groups_with(self, fact: Fact) -> tuple[frozenset[Fact], ...]:
        for index, bound in (names := list(self.group_names(fact))):
            if (index, bound) not in self._groups:
                each = (self._instances(pattern, dict(bound)) for pattern in self._patterns[index])
                self._groups[index, bound] = frozenset(chain.from_iterable(each))
        return tuple(map(self._groups.__getitem__, names))

    def _instances(self, pattern: Atom, bound: Mapping[str, str]) -> Iterator[Fact]:
        kinds = self._vocabulary.predicates[pattern.predicate].values()
        options = []
        for arg, kind in zip(pattern.args, kinds, strict=True):
            members = self._vocabulary.members[kind]
            thing = bound.get(arg.name) if isinstance(arg, Variable) else arg
            options.append(members if thing is None else members.keys() & {thing})
        return every_fact(pattern.predicate, options)


def unify(pattern: Atom, fact: Fact) -> dict[str, str] | None:
    """Return the bindings that make the pattern give the fact, or None. `_` matches anything."""
    if pattern.predicate != fact.predicate:
        return None
    bound: dict[str, str] = {}
    for arg, thing in zip(pattern.args, fact.args, strict=True):
        if isinstance(arg, Variable):
            if arg.name != "_" and bound.setdefault(arg.name, thing) != thing:
                return None
        elif arg != thing:
            return None
    return bound
