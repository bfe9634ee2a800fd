"""What each skill is for."""

from typing import NamedTuple

from bt_llm.language.conditions import Constant, Variable
from bt_llm.language.conditions.vocabulary import Parameters
from bt_llm.language.domains import Domain
from bt_llm.planners.chat.prompt import direct_skills

CANNOT = "cannot"  # the command for a wish that no skill fulfils


class Verb(NamedTuple):
    """A skill as a name for the fact that it brings about."""

    predicate: str
    value: bool
    params: tuple[str, ...]  # the skill's, for things
    args: tuple[str, ...]  # the same, in the predicate's order


def verbs(domain: Domain) -> dict[str, Verb]:
    """By its first effect that is a fact about all its things, whatever the state."""
    found: dict[str, Verb] = {}
    for name, skill in domain.skills.items():
        params = tuple(key for key, kind in skill.params.items() if isinstance(kind, str))
        values = (kind for kind in skill.params.values() if not isinstance(kind, str))
        for clause in skill.effects if all("default" in kind for kind in values) else ():
            atom = clause.atom
            args = tuple(arg.name if isinstance(arg, Variable) else "" for arg in atom.args)
            is_sure = clause.when == Constant(True) and atom.predicate in domain.predicates
            if is_sure and sorted(args) == sorted(params):
                found.setdefault(name, Verb(atom.predicate, clause.value, params, args))
    return found


def offered_commands(domain: Domain) -> dict[str, Parameters]:
    """Return the verbs, the skills that no goal can ask for, and the facts that no verb is for."""
    known = verbs(domain)
    skills = known.keys() | direct_skills(domain).keys()
    commands = {name: skill.params for name, skill in domain.skills.items() if name in skills}
    reached = {verb.predicate for verb in known.values()}
    for skill in domain.skills.values():
        made = [clause.atom.predicate for clause in skill.effects if clause.value]
        if skill.name not in skills and not domain.predicates.keys() & made:
            commands[skill.name] = skill.params
        for name in made:
            if name not in reached and name in domain.predicates:
                commands.setdefault(name, domain.predicates[name].params)
    return commands
