"""The facts that could ever be true, found by working forwards from a belief without grounding.

Working backwards alone would consider each lorry in each city. This rules out those that can never
get there. It minds only the plain facts that a skill requires, so it errs towards "possible".
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import count, product

from bt_llm.language.conditions import Atom, Variable, parts_of
from bt_llm.language.conditions.facts import Fact, is_plain_fact
from bt_llm.reasoning.checkpoints import checkpoint
from bt_llm.reasoning.state.belief import Belief
from bt_llm.reasoning.state.scene import Scene

_MAX_MATCHES = 300_000  # beyond which it would cost more than it saves

_Binding = Mapping[str, str]


class _TooLarge(Exception):
    pass


def possible_facts(scene: Scene, belief: Belief) -> dict[Fact, int] | None:
    """Return each such fact with the least steps to it, or None if there are too many to list."""
    try:
        return _Closure(scene, belief).levels
    except _TooLarge:
        return None


class _Closure:
    """Applies every skill to the facts so far, level by level, until none is new."""

    def __init__(self, scene: Scene, belief: Belief) -> None:
        self.levels: dict[Fact, int] = {}
        self._scene, self._matches = scene, 0
        self._rows: dict[tuple[object, ...], list[tuple[str, ...]]] = defaultdict(list)
        later = (x.fact for process in belief.pending for x in process.effects if x.value)
        new = set(filter(is_plain_fact, (*belief.true, *belief.unknown, *later)))
        for level in count():
            fresh = defaultdict(list)
            for fact in new:
                self.levels[fact] = level
                fresh[fact.predicate].append(fact.args)
                for key in ((), *enumerate(fact.args)):
                    self._rows[(fact.predicate, *key)].append(fact.args)
            if not (new := set(self._consequences(fresh, is_first=not level)) - self.levels.keys()):
                break

    def _consequences(
        self, fresh: Mapping[str, list[tuple[str, ...]]], *, is_first: bool
    ) -> Iterator[Fact]:
        """Yield the effects of the actions that need one of the fresh facts."""
        domain, members = self._scene.domain, self._scene.vocabulary.members
        for skill in domain.skills.values():
            needs = [x for each in skill.requires for x in parts_of(each) if isinstance(x, Atom)]
            kinds = {name: kind for name, kind in skill.params.items() if isinstance(kind, str)}
            made = [x for x in skill.effects if x.value and x.atom.predicate in domain.predicates]
            bindings: list[_Binding] = [{}] if is_first and not needs else []
            for index, need in enumerate(needs if made else ()):
                for start in self._matching(need, fresh.get(need.predicate, ()), {}, kinds):
                    bindings += self._joined(needs[:index] + needs[index + 1 :], start, kinds)
            for binding, clause in product(bindings, made):
                ranges = {**kinds, **clause.variables}
                options = [
                    [term] if isinstance(term, str)
                    else [binding[term.name]] if term.name in binding
                    else members[ranges[term.name]]
                    for term in clause.atom.args
                ]  # fmt: skip
                for args in product(*options):
                    self._count()
                    yield Fact(clause.atom.predicate, args)

    def _joined(
        self, needs: list[Atom], binding: _Binding, kinds: Mapping[str, str]
    ) -> Iterator[_Binding]:
        if not needs:
            yield binding
            return
        rows = [self._candidates(need, binding) for need in needs]
        index = min(range(len(needs)), key=lambda each: len(rows[each]))
        for more in self._matching(needs[index], rows[index], binding, kinds):
            yield from self._joined(needs[:index] + needs[index + 1 :], more, kinds)

    def _candidates(self, need: Atom, binding: _Binding) -> Sequence[tuple[str, ...]]:
        things = tuple([x if isinstance(x, str) else binding.get(x.name, "") for x in need.args])
        if all(things):
            return [things] if (need.predicate, things) in self.levels else []
        keys = [(need.predicate, *each) for each in enumerate(things) if each[1]]
        return min((self._rows[key] for key in keys), key=len, default=self._rows[need.predicate,])

    def _matching(
        self,
        need: Atom,
        rows: Sequence[tuple[str, ...]],
        binding: _Binding,
        kinds: Mapping[str, str],
    ) -> Iterator[_Binding]:
        members = self._scene.vocabulary.members
        for row in rows:
            self._count()
            more = dict(binding)
            for term, thing in zip(need.args, row, strict=True):
                if not isinstance(term, Variable):
                    if term != thing:
                        break
                elif (
                    more.setdefault(term.name, thing) != thing
                    or thing not in members[kinds[term.name]]
                ):
                    break
            else:
                yield more

    def _count(self) -> None:
        self._matches += 1
        if not self._matches % 1000:
            checkpoint()
            if self._matches > _MAX_MATCHES:
                raise _TooLarge
