"""STRIPS problems, written once and given both to bt-llm and, as PDDL, to another planner."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

Atom = tuple[str, ...]  # a predicate and its arguments


def atoms(text: str) -> list[Atom]:
    """Read atoms such as "on x y, clear x"."""
    return [tuple(part.split()) for part in text.split(",") if part.strip()]


class Schema(NamedTuple):
    """An action. Each field is read by `atoms`, and a parameter is a name and a type."""

    params: str
    needs: str
    adds: str
    deletes: str


class Domain(NamedTuple):
    """Types with their parents, predicates with their types, and actions."""

    name: str
    types: Mapping[str, str | None]
    predicates: str
    actions: Mapping[str, Schema]

    def data(self) -> dict[str, Any]:
        """Return it as the data of a domain file."""
        predicates = {
            name: {"params": {f"p{index}": kind for index, kind in enumerate(kinds)}}
            for name, *kinds in atoms(self.predicates)
        }
        skills = {
            name: {
                "params": {each[0]: each[1] for each in atoms(schema.params)},
                "requires": _calls(atoms(schema.needs)),
                "effects": _calls(atoms(schema.adds))
                + [f"not {each}" for each in _calls(atoms(schema.deletes))],
            }
            for name, schema in self.actions.items()
        }
        return {"version": 1, "types": self.types, "predicates": predicates, "skills": skills}

    def pddl(self) -> str:
        """Return it as PDDL."""

        def lifted(text: str, form: str = "({})") -> str:
            return " ".join(form.format(" ?".join(atom)) for atom in atoms(text))

        types = " ".join(f"{name} - {parent or 'object'}" for name, parent in self.types.items())
        predicates = " ".join(
            f"({name} {' '.join(f'?p{index} - {kind}' for index, kind in enumerate(kinds))})"
            for name, *kinds in atoms(self.predicates)
        )
        actions = " ".join(
            f"(:action {name}"
            f" :parameters ({' '.join(f'?{p} - {k}' for p, k in atoms(each.params))})"
            f" :precondition (and {lifted(each.needs)})"
            f" :effect (and {lifted(each.adds)} {lifted(each.deletes, '(not ({}))')}))"
            for name, each in self.actions.items()
        )
        head = f"(domain {self.name}) (:requirements :typing) (:types {types})"
        return f"(define {head} (:predicates {predicates}) {actions})"


class Problem(NamedTuple):
    """Things with their types, a start and a goal."""

    domain: Domain
    things: Mapping[str, str]
    start: Sequence[Atom]
    goal: Sequence[Atom]

    def world(self) -> dict[str, Any]:
        """Return the data of a world file."""
        return {"version": 1, "things": self.things, "facts": _calls(self.start)}

    def tree(self) -> dict[str, Any]:
        """Return the data of a tree file."""
        return {"version": 1, "root": {"achieve": " and ".join(_calls(self.goal))}}

    def pddl(self) -> str:
        """Return it as PDDL."""
        things = " ".join(f"{name} - {kind}" for name, kind in self.things.items())
        start, goal = (" ".join(f"({' '.join(x)})" for x in each) for each in self[2:])
        head = f"(problem p) (:domain {self.domain.name}) (:objects {things})"
        return f"(define {head} (:init {start}) (:goal (and {goal})))"

    def is_solved_by(self, plan: Iterable[tuple[str, Mapping[str, str]]]) -> bool:
        """Run a plan of actions with their arguments, with none of the engine's code."""
        state = set(self.start)
        for name, args in plan:
            needs, adds, deletes = (
                {(predicate, *map(args.__getitem__, terms)) for predicate, *terms in atoms(text)}
                for text in self.domain.actions[name][1:]
            )
            if not needs <= state:
                return False
            state = state - deletes | adds
        return state.issuperset(self.goal)


def _calls(facts: Iterable[Atom]) -> list[str]:
    return [f"{name}({', '.join(args)})" for name, *args in facts]
