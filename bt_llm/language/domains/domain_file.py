"""Reading a domain file, and checking what its JSON Schema cannot."""

import hashlib
import json
import math
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from bt_llm.errors import InvalidInputError
from bt_llm.language.conditions import (
    Atom,
    Condition,
    Known,
    Variable,
    atoms,
)
from bt_llm.language.conditions.parser import (
    RESERVED,
    parse_effect,
    parse_literal,
    parse_number,
    parse_patterns,
)
from bt_llm.language.conditions.readings import Quantity
from bt_llm.language.conditions.vocabulary import Parameters, Vocabulary, is_kind
from bt_llm.language.domains import (
    Clause,
    Domain,
    Example,
    Examples,
    FailureCode,
    Predicate,
    RepairExample,
    Skill,
    Things,
    place_type,
    ranges,
)
from bt_llm.language.domains.sections import (
    as_names,
    read_namings,
    read_parameters,
    read_things,
    require_plain,
)
from bt_llm.language.files.documents import Document, Location, read_document
from bt_llm.language.files.schemas import validate
from bt_llm.language.names import normalize_name, unknown_name
from bt_llm.language.trees import Do
from bt_llm.language.trees.shorthand import expand_shorthand
from bt_llm.language.trees.tree_file import read_node

_UNKNOWN_COST = 60  # seconds, while a reading that the cost is worked out from is unknown


def load_domain(path: Path) -> Domain:
    """Read and check a domain file. An error names the line and the path of the wrong value."""
    return read_domain(read_document(path, default=".yaml"))


def read_domain(document: Document) -> Domain:
    """Validate a document and return its domain."""
    validate(document, "domain")
    return _DomainReader(document).domain(Path(document.source).stem)


class _DomainReader:
    """Builds a Domain from data that fits the schema, with one method for each kind of entry."""

    def __init__(self, document: Document) -> None:
        self._document = document
        self._data: dict[str, Any] = document.data
        self._types = {name: self._ancestry(name, ()) for name in self._data["types"]}
        self._things = read_things(document, ("things",), self._data.get("things"), self._types)
        self._predicates = {
            name: self._predicate(name, entry) for name, entry in self._data["predicates"].items()
        }
        self._quantities = {
            name: self._quantity(name, entry)
            for name, entry in self._data.get("readings", {}).items()
        }
        self._groups: tuple[tuple[Atom, ...], ...] = ()
        self._vocabulary = self._vocabulary_of({})
        self._groups = tuple(self._exclusive(*e) for e in _items(self._data, (), "exclusive"))
        self._vocabulary = self._vocabulary_of({})  # which now knows the robot's places
        self._skills = {name: self._skill(name, s) for name, s in self._data["skills"].items()}

    def domain(self, file_name: str) -> Domain:
        data = self._data
        return Domain(
            name=data.get("name", file_name),
            description=data.get("description", "").strip(),
            types=self._types,
            things=self._things,
            namings=read_namings(data.get("things")),
            predicates=self._predicates,
            quantities=self._quantities,
            exclusive=self._groups,
            invariants=(
                *(self._condition(*e, {}) for e in _items(data, (), "invariants")),
                *ranges.invariants(self._skills.values(), self._quantities),
            ),
            restore=tuple(self._restored(*entry) for entry in _items(data, (), "restore")),
            skills=self._skills,
            examples=self._examples(data.get("examples", {})),
            digest=_digest(data),
        )

    def _ancestry(self, name: str, below: tuple[str, ...]) -> frozenset[str]:
        """Return a type with its ancestors. `below` holds the subtypes that led to it."""
        declared = self._data["types"]
        if name in below:
            raise self._document.error(("types", name), f"the type {name} is a kind of itself")
        if name not in declared:
            raise self._document.error(("types", below[-1]), unknown_name("type", name, declared))
        parents = (self._ancestry(parent, (*below, name)) for parent in as_names(declared[name]))
        return frozenset({name}).union(*parents)

    def _vocabulary_of(self, things: Things) -> Vocabulary:
        signatures = {name: entry.params for name, entry in self._predicates.items()}
        every = {**self._things, **things}
        place = place_type(self._groups, self._predicates)
        return Vocabulary(
            self._types,
            signatures,
            self._quantities,
            every,
            is_partial=not things,
            place_type=place,
        )

    def _predicate(self, name: str, entry: dict[str, Any]) -> Predicate:
        return Predicate(
            params=self._signature("predicates", name, entry),
            description=entry.get("description", ""),
            unknown_by_default=entry.get("default") == "unknown",
            is_live=entry.get("live", False),
        )

    def _quantity(self, name: str, entry: dict[str, Any]) -> Quantity:
        if name in self._predicates:
            raise self._document.error(("readings", name), f"{name} is a predicate already")
        if "noise" in entry and (entry["value"] != "number" or entry.get("live")):
            cause = "only a number that a skill measures has noise; filter a live one at its source"
            raise self._document.error(("readings", name, "noise"), cause)
        low, high = entry.get("range", (-math.inf, math.inf))
        if "range" in entry and (entry["value"] != "number" or not low < high):
            cause = "a range is for a number, and gives its least value and then its greatest"
            raise self._document.error(("readings", name, "range"), cause)
        return Quantity(
            params=self._signature("readings", name, entry),
            description=entry.get("description", ""),
            value=entry["value"],
            stale_after=entry.get("stale_after", math.inf),
            is_live=entry.get("live", False),
            noise=entry.get("noise", 0),
            range=(low, high),
            is_consumable=entry.get("consumable", False),
        )

    def _signature(self, section: str, name: str, entry: dict[str, Any]) -> dict[str, str]:
        with self._document.at(section, name):
            require_plain(name)
            if name in RESERVED:
                raise InvalidInputError(f"{name!r} is a word of the condition language")
        params = self._parameters((section, name, "params"), entry.get("params"))
        return {param: str(kind) for param, kind in params.items()}

    def _parameters(self, location: Location, entry: dict[str, Any] | None) -> Parameters:
        params = read_parameters(self._document, location, entry)
        for name, kind in params.items():
            if is_kind(kind):
                raise self._document.error((*location, name), "only a tree takes a kind_of")
            if isinstance(kind, str) and kind not in self._types:
                is_value = kind in ("number", "integer", "string", "boolean")
                hint = f"a value is declared with a schema: {{type: {kind}}}"
                cause = hint if is_value else unknown_name("type", kind, self._types)
                raise self._document.error((*location, name), cause)
        return params

    def _exclusive(self, location: Location, text: str) -> tuple[Atom, ...]:
        with self._document.at(*location):
            patterns = parse_patterns(text)
            shared = []
            for pattern in patterns:
                names = {arg.name for arg in pattern.args if isinstance(arg, Variable)}
                self._vocabulary.check_pattern(pattern, names)
                shared.append(names - {"_"})
            if any(names != shared[0] for names in shared):
                raise InvalidInputError("every fact must name the same variables; _ is any thing")
        return patterns

    def _restored(self, location: Location, text: str) -> tuple[Atom, bool]:
        with self._document.at(*location):
            types = {name: name for name in self._types}
            statement, value = parse_literal(text, types)
            if not isinstance(statement, Atom):
                raise InvalidInputError("only a fact can be restored, as in: not open(container)")
            names = tuple(arg.name if isinstance(arg, Variable) else arg for arg in statement.args)
            for name in names:
                if name not in types and name not in self._things:
                    raise InvalidInputError(unknown_name("type", name, [*types, *self._things]))
            self._vocabulary.check(statement, types)
        return Atom(statement.predicate, names), value

    def _condition(self, location: Location, text: str, variables: Parameters) -> Condition:
        with self._document.at(*location):
            return self._vocabulary.condition(text, variables)

    def _skill(self, name: str, entry: dict[str, Any]) -> Skill:
        here = ("skills", name)
        params = self._parameters((*here, "params"), entry.get("params"))
        description = entry.get("description", "").strip()
        for field in re.findall(r"\{(\w+)\}", description):
            if field not in params:
                cause = unknown_name("parameter", field, params)
                raise self._document.error((*here, "description"), cause)
        cost, formula = entry.get("cost", 1), None
        if isinstance(cost, str):
            with self._document.at(*here, "cost"):
                self._vocabulary.check_number(formula := parse_number(cost, params), params)
            cost = _UNKNOWN_COST
        elif entry.get("deadline", math.inf) <= cost:
            raise self._document.error((*here, "deadline"), "the deadline must exceed the cost")
        requires = [self._condition(*e, params) for e in _items(entry, here, "requires")]
        effects = self._clauses(entry, here, "effects", params)
        return Skill(
            name=name,
            description=description,
            params=params,
            requires=(*requires, *ranges.preconditions(effects, self._quantities)),
            effects=effects,
            senses=self._clauses(entry, here, "senses", params),
            resources=frozenset(entry.get("resources", ["robot"])),
            cost=cost,
            cost_formula=formula,
            deadline=entry.get("deadline"),
            success_rate=entry.get("success_rate", 1),
            failures={
                code: FailureCode(
                    description=failure.get("description", ""),
                    implies=self._clauses(failure, (*here, "failures", code), "implies", params),
                    unsure=failure.get("unsure", False),
                    retry=failure.get("retry", "never"),
                    lasts=failure.get("lasts"),
                )
                for code, failure in entry.get("failures", {}).items()
            },
            last_resort=self._condition(
                (*here, "last_resort"), entry.get("last_resort", "False"), params
            ),
        )

    def _clauses(
        self, parent: dict[str, Any], location: Location, key: str, params: Parameters
    ) -> tuple[Clause, ...]:
        clauses = []
        for here, entry in _items(parent, location, key):
            clause: dict[str, Any] = {"then": entry} if isinstance(entry, str) else entry
            variables = self._parameters((*here, "for"), clause.get("for"))
            if hidden := variables.keys() & params.keys():
                raise self._document.error((*here, "for"), f"{min(hidden)} is a parameter already")
            scope = {**params, **variables}
            with self._document.at(*here):
                statement, value = parse_effect(clause["then"], scope)
                if "after" in clause and key != "effects":
                    raise InvalidInputError("only an effect can come `after` some seconds")
                if "after" in clause and len(list(atoms(statement))) > 1:
                    raise InvalidInputError(
                        "a delayed effect can give a reading only a fixed value"
                    )
                if key != "senses":
                    self._vocabulary.check_statement(statement, scope)
                elif isinstance(statement, Atom):
                    self._vocabulary.check(Known(statement) if value else statement, scope)
                else:
                    raise InvalidInputError("a skill senses a fact or a reading, without a value")
            when = self._condition((*here, "when"), clause.get("when", "True"), scope)
            kinds = {name: str(kind) for name, kind in variables.items()}
            clauses.append(Clause(statement, value, kinds, when, clause.get("after", 0)))
        return tuple(clauses)

    def _examples(self, entry: dict[str, Any]) -> Examples:
        here = ("examples",)
        things = read_things(self._document, (*here, "things"), entry.get("things"), self._types)
        vocabulary = self._vocabulary_of(things)
        for location, text in _items(entry, here, "facts"):
            with self._document.at(*location):
                vocabulary.literal(text)
        tasks = tuple(self._example(*e, vocabulary) for e in _items(entry, here, "tasks"))
        repairs = tuple(self._repair(*e, vocabulary) for e in _items(entry, here, "repairs"))
        wordings: dict[str, list[str]] = {}
        for goal, texts in entry.get("wordings", {}).items():
            with self._document.at(*here, "wordings", goal):
                wordings.setdefault(str(vocabulary.condition(goal)), []).extend(texts)
        facts = tuple(map(normalize_name, entry.get("facts", ())))
        commands = tuple(
            Example(each["instruction"], each.get("restatement", each["instruction"]), each["plan"])
            for each in entry.get("commands", ())
        )
        return Examples(things, facts, tasks, repairs, commands, wordings)

    def _example(
        self, location: Location, entry: dict[str, Any], vocabulary: Vocabulary
    ) -> Example:
        if not entry["plan"].keys() & {"refuse", "ask"}:
            with self._document.at(*location, "plan"):
                data = expand_shorthand(entry["plan"], vocabulary)
            for node in (data["root"], *({"check": rule} for rule in data["keep"])):
                self._check_plan((*location, "plan"), node, vocabulary)
        instruction = entry["instruction"]
        return Example(instruction, entry.get("restatement", instruction), entry["plan"])

    def _repair(
        self, location: Location, entry: dict[str, Any], vocabulary: Vocabulary
    ) -> RepairExample:
        for key in entry.keys() & {"failed", "step"}:
            self._check_plan((*location, key), entry[key], vocabulary)
        if not entry.get("step", entry["failed"]).keys() & {"do", "check", "guard"}:
            raise self._document.error(location, "it needs the `step` that failed: a `do` node")
        task = self._example(location, entry, vocabulary)
        failure = entry["failed"], entry.get("step"), entry.get("code"), entry["purpose"]
        return RepairExample(task.instruction, task.restatement, task.plan, *failure)

    def _check_plan(self, location: Location, plan: Any, vocabulary: Vocabulary) -> None:
        example = Document("the example", {"version": 1, "root": plan})
        with self._document.at(*location):
            validate(example, "tree")
            for node in read_node(plan, example, ("root",)).walk():
                if node.condition:
                    vocabulary.check(node.condition)
                if isinstance(node, Do):
                    if node.skill not in self._skills:
                        raise InvalidInputError(unknown_name("skill", node.skill, self._skills))
                    vocabulary.arguments(node.skill, self._skills[node.skill].params, node.args)


def _items(parent: Mapping[str, Any], location: Location, key: str) -> list[tuple[Location, Any]]:
    """Return each item of the list `parent[key]` with its location. `location` is the parent's."""
    return [((*location, key, index), entry) for index, entry in enumerate(parent.get(key, ()))]


def _digest(data: Mapping[str, Any]) -> str:
    """Hash the data with its keys in order, since a model gives arguments by position."""
    content = {key: value for key, value in data.items() if key != "$schema"}
    if "examples" in content:  # no distilled model has seen the commands, so they outdate none
        content["examples"] = {k: v for k, v in content["examples"].items() if k != "commands"}
    return hashlib.sha256(json.dumps(content).encode()).hexdigest()
