"""The data types of a domain, which declares what a robot can do and know.

`domain_file` reads a domain, and `sections` the parts that world and tree files have too.
`exclusion` works out which facts cannot be true together.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

from bt_llm.language.conditions import (
    Atom,
    Condition,
    Constant,
    Operand,
    Term,
    Variable,
    atoms,
    substitute,
)
from bt_llm.language.conditions.parser import Statement, subject_of
from bt_llm.language.conditions.readings import Quantity
from bt_llm.language.conditions.vocabulary import Parameters, Vocabulary

Things = Mapping[str, tuple[str, ...]]  # each with its types and categories, as declared


@dataclass(frozen=True)
class Naming:
    """What people call a thing, besides its name."""

    aliases: tuple[str, ...] = ()
    description: str = ""


@dataclass(frozen=True)
class Predicate:
    """A kind of fact, such as at(item, place), as a domain declares it."""

    params: Mapping[str, str]
    description: str
    unknown_by_default: bool
    is_live: bool  # the sensors report it all the time


@dataclass(frozen=True)
class Clause:
    """A literal that a skill sets or senses, or that a failure implies.

    It applies for each choice of things for `variables` (name to type) for which `when` holds.
    """

    statement: Statement
    value: bool
    variables: Mapping[str, str]
    when: Condition
    after: float = 0  # the seconds by which an effect is delayed; `when` must hold all that time

    @cached_property
    def atom(self) -> Atom:
        """The fact or reading that the clause is about."""
        return subject_of(self.statement)

    @cached_property
    def when_varies(self) -> bool:
        """Whether `when` names one of the clause's own variables."""
        return substitute(self.when, dict.fromkeys(self.variables, "")) != self.when


@dataclass(frozen=True)
class FailureCode:
    """One way in which a skill can fail."""

    description: str
    implies: tuple[Clause, ...]  # what the failure tells about the world
    unsure: bool  # the skill may have got part of the way
    retry: Literal["now", "later", "never"]
    lasts: float | None = None  # the seconds for which its lessons are believed


@dataclass(frozen=True)
class Skill:
    """Something that the robot can do: an action schema, in the terms of planning."""

    name: str
    description: str
    params: Parameters
    requires: tuple[Condition, ...]  # the precondition
    effects: tuple[Clause, ...]
    senses: tuple[Clause, ...]
    resources: frozenset[str]  # two skills that share one never run together
    cost: float  # the seconds that it usually takes
    deadline: float | None  # the seconds after which it is cancelled, if they are declared
    success_rate: float
    failures: Mapping[str, FailureCode]
    last_resort: Condition  # holds for arguments that the engine avoids when it has the choice
    cost_formula: Operand | None = None  # takes the place of `cost` wherever it has a value

    def atoms(self) -> Iterator[Atom]:
        """Yield every fact and reading that its precondition, effects and cost name."""
        clauses = (part for clause in self.effects for part in (clause.statement, clause.when))
        for part in (*self.requires, *clauses, self.cost_formula):
            yield from atoms(part)


@dataclass(frozen=True)
class Example:
    """An instruction with the reply that a model should give."""

    instruction: str
    restatement: str
    plan: Any  # a node; or, from a model, a list of commands


@dataclass(frozen=True)
class RepairExample(Example):
    """An example whose plan replaces a node that failed."""

    failed: Mapping[str, Any]  # the node that the plan replaces
    step: Mapping[str, Any] | None  # the `do` node that failed within it
    code: str | None
    purpose: str


@dataclass(frozen=True)
class Examples:
    """Worked instructions for the prompt, in a small scene of their own."""

    things: Things
    facts: tuple[str, ...]
    tasks: tuple[Example, ...]
    repairs: tuple[RepairExample, ...]
    commands: tuple[Example, ...]  # each plan is a list of commands, which needs no scene
    wordings: Mapping[str, Sequence[str]]  # by goal; for distilling, and for the baselines


@dataclass(frozen=True)
class Domain:
    """Everything that a domain file declares."""

    name: str
    description: str
    types: Mapping[str, frozenset[str]]  # each with itself and its ancestors
    things: Things  # those that every world has
    namings: Mapping[str, Naming]  # of those things that have one
    predicates: Mapping[str, Predicate]
    quantities: Mapping[str, Quantity]
    exclusive: tuple[tuple[Atom, ...], ...]  # groups of patterns; see `exclusion`
    invariants: tuple[Condition, ...]  # no action may break these
    restore: tuple[tuple[Atom, bool], ...]  # to put back; each argument is a type or a thing
    skills: Mapping[str, Skill]
    examples: Examples
    digest: str  # a hash of the file's data, whatever its layout

    def vocabulary(self, things: Things) -> Vocabulary:
        """Return the vocabulary of a world that adds these things to the domain's own."""
        signatures = {name: predicate.params for name, predicate in self.predicates.items()}
        every, place = {**self.things, **things}, place_type(self.exclusive, self.predicates)
        return Vocabulary(self.types, signatures, self.quantities, every, place_type=place)

    @cached_property
    def position(self) -> str | None:
        """The predicate that says where the robot is, such as robot_at."""
        return _position(self.exclusive)

    @cached_property
    def destinations(self) -> dict[str, Term]:
        """Each skill that travels, with the place or the parameter that says where to."""
        return {
            name: clause.atom.args[0]
            for name, skill in self.skills.items()
            for clause in skill.effects
            if clause.atom.predicate == self.position and clause.value and not clause.after
            if clause.when == Constant(True) and not clause.variables
        }

    @cached_property
    def clauses_about(self) -> dict[tuple[str, bool], list[tuple[Skill, Clause]]]:
        """The skills' clauses, by their predicate and by whether they sense it or change it."""
        found: dict[tuple[str, bool], list[tuple[Skill, Clause]]] = {}
        for skill in self.skills.values():
            for is_sensed, clauses in ((False, skill.effects), (True, skill.senses)):
                for clause in clauses:
                    found.setdefault((clause.atom.predicate, is_sensed), []).append((skill, clause))
        return found

    @cached_property
    def fixed(self) -> frozenset[str]:
        """The predicates and readings that no skill can change."""
        changed = {c.atom.predicate for skill in self.skills.values() for c in skill.effects}
        groups = ({atom.predicate for atom in group} for group in self.exclusive)
        changed = changed.union(*(group for group in groups if group & changed))
        return frozenset({*self.predicates, *self.quantities} - changed)

    @property
    def failure_codes(self) -> list[str]:
        """Every code that some skill declares."""
        return list({code: None for skill in self.skills.values() for code in skill.failures})

    def failure_code(self, skill: str, code: str) -> FailureCode | None:
        """Return the skill's own declaration of the code, or else that of another skill."""
        skills = (self.skills[skill], *self.skills.values())
        return next((each.failures[code] for each in skills if code in each.failures), None)


def place_type(
    exclusive: Sequence[Sequence[Atom]], predicates: Mapping[str, Predicate]
) -> str | None:
    """Return the type of the places at which the robot can be, if the domain tells."""
    position = _position(exclusive)
    return next(iter(predicates[position].params.values())) if position else None


def _position(exclusive: Sequence[Sequence[Atom]]) -> str | None:
    """Return the first predicate that is true of one thing at a time, and excludes no other."""
    shared = {atom.predicate for group in exclusive if len(group) > 1 for atom in group}
    lone = (group[0] for group in exclusive if group[0].args == (Variable("_"),))
    return next((atom.predicate for atom in lone if atom.predicate not in shared), None)
