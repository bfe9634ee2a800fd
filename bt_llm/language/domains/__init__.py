"""The data types of a domain, which declares what a robot can do and know.

`domain_file` reads a domain, and `sections` the parts that world and tree files have too.
`exclusion` works out which facts cannot be true together.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal

from bt_llm.language.conditions import Atom, Condition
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

    @property
    def atom(self) -> Atom:
        """The fact or reading that the clause is about."""
        return subject_of(self.statement)


@dataclass(frozen=True)
class FailureCode:
    """One way in which a skill can fail."""

    description: str
    implies: tuple[Clause, ...]  # what the failure tells about the world
    unsure: bool  # the skill may have got part of the way
    retry: Literal["now", "later", "never"]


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
    deadline: float  # the seconds after which it is cancelled
    success_rate: float
    failures: Mapping[str, FailureCode]
    last_resort: Condition  # holds for arguments that the engine avoids when it has the choice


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
        return Vocabulary(self.types, signatures, self.quantities, {**self.things, **things})

    @property
    def failure_codes(self) -> list[str]:
        """Every code that some skill declares."""
        return list({code: None for skill in self.skills.values() for code in skill.failures})

    def failure_code(self, skill: str, code: str) -> FailureCode | None:
        """Return the skill's own declaration of the code, or else that of another skill."""
        skills = (self.skills[skill], *self.skills.values())
        return next((each.failures[code] for each in skills if code in each.failures), None)
