"""The likely mistakes in a domain and a world, found without any tree."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import islice, product
from typing import Literal, NamedTuple

from bt_llm.language.conditions import atoms
from bt_llm.language.conditions.facts import Reading
from bt_llm.language.domains import Skill
from bt_llm.language.names import short_list
from bt_llm.reasoning.search.achievers import Achievers
from bt_llm.reasoning.search.arguments import Arguments
from bt_llm.reasoning.search.reachability import Reachability
from bt_llm.reasoning.state.belief import Belief
from bt_llm.reasoning.state.scene import Scene

_MAX_TRIED = 10_000  # calls of one skill, or readings of one kind


class Finding(NamedTuple):
    """One likely mistake."""

    kind: Literal["skill", "fact", "place", "examples"]
    message: str


def audit(scene: Scene, belief: Belief) -> list[Finding]:
    """Return what can never run, be true or be reached. What a sensor may report is possible."""
    achievers = Achievers(scene)
    live = frozenset(scene.live)
    hopeful = belief.forget(live)
    reachability = Reachability(achievers, hopeful, granted=live)
    findings = [Finding("fact", each) for each in _never_true(scene, belief)]
    findings += (Finding("fact", each) for each in _never_known(scene, belief))
    for skill in scene.domain.skills.values():
        if cause := _why_never(skill, scene, hopeful, reachability):
            findings.append(Finding("skill", f"the skill {skill.name} can never run: {cause}"))
    if places := list(_unreachable(scene, belief, reachability)):
        findings.append(Finding("place", f"the robot can never get to {short_list(places)}"))
    if not (scene.domain.examples.tasks or scene.domain.examples.commands):
        advice = "the domain has no examples, and a small model misreads more instructions without"
        findings.append(Finding("examples", advice))
    return findings


def _never_true(scene: Scene, belief: Belief) -> Iterator[str]:
    domain, skills = scene.domain, scene.domain.skills.values()
    lessons = (x for skill in skills for code in skill.failures.values() for x in code.implies)
    made = [x for x in (*(x for skill in skills for x in skill.effects), *lessons) if x.value]
    possible = {x.atom.predicate for x in (*made, *(x for skill in skills for x in skill.senses))}
    possible |= {fact.predicate for fact in belief.true | belief.unknown}
    for name, predicate in domain.predicates.items():
        if name not in possible and not predicate.is_live:
            fact = f"{name}({', '.join(predicate.params)})"
            yield f"nothing brings about {fact}, and no such fact is true"


def _never_known(scene: Scene, belief: Belief) -> Iterator[str]:
    domain, skills = scene.domain, scene.domain.skills.values()
    used = {x.predicate for skill in skills for x in skill.atoms()}
    used |= {x.predicate for rule in domain.invariants for x in atoms(rule)}
    given = {x.atom.predicate for skill in skills for x in skill.senses}
    for clause in (clause for skill in skills for clause in skill.effects):
        if len(list(atoms(clause.statement))) == 1:  # it is not worked out from a reading
            given.add(clause.atom.predicate)
    for name, quantity in domain.quantities.items():
        if name in used - given and not quantity.is_live:
            every = (Reading(name, args) for args in product(*scene.grounder.ranges[name]))
            if missing := [str(x) for x in islice(every, _MAX_TRIED) if x not in belief.true]:
                yield f"nothing gives a value to {short_list(missing)}"


def _why_never(
    skill: Skill, scene: Scene, belief: Belief, reachability: Reachability
) -> str | None:
    """Return why no call of a skill can run. What it needs of its values is left aside."""
    things = {name: kind for name, kind in skill.params.items() if isinstance(kind, str)}
    seen = {
        kind
        for s in scene.domain.skills.values()
        for x in s.senses
        for kind in x.variables.values()
    }
    for kind in (kind for kind in things.values() if not scene.vocabulary.members[kind]):
        return None if seen & scene.domain.types[kind] else f"the world has no {kind}"
    used = dict(scene.grounder.parameters_used(skill))
    needs = [x for index, x in enumerate(skill.requires) if things.keys() >= set(used[index])]
    for count in range(1, len(needs) + 1):
        first = replace(
            skill, name=f"{skill.name} {count}", params=things, requires=tuple(needs[:count])
        )
        calls = list(islice(Arguments(scene, belief).completions(first, {}, None), _MAX_TRIED))
        formulas = ((x for _, x in scene.grounder.requirements(first, args)) for args in calls)
        if len(calls) < _MAX_TRIED and not any(
            all(map(reachability.includes, x)) for x in formulas
        ):
            return f"it needs {needs[count - 1]}"
    return None


def _unreachable(scene: Scene, belief: Belief, reachability: Reachability) -> Iterator[str]:
    if not scene.domain.destinations:
        return
    for place in scene.vocabulary.members[str(scene.vocabulary.place_type)]:
        is_cut_off = scene.map and not any(scene.map.route(x, place) for x in belief.places)
        if is_cut_off or not reachability.includes(scene.at(place)):
            yield place
