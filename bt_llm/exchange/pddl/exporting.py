"""Exporting a domain, a world and a plan as PDDL, for another planner or a validator."""

import operator
import warnings
from collections import OrderedDict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from fractions import Fraction
from functools import reduce
from typing import Any

from unified_planning import model as up
from unified_planning.exceptions import UPException
from unified_planning.io import PDDLWriter
from unified_planning.plans import ActionInstance, SequentialPlan

from bt_llm.errors import InvalidInputError
from bt_llm.exchange.pddl.reading import environment
from bt_llm.language import conditions
from bt_llm.language.conditions import Arithmetic, Atom, Condition, Operand, Term, Variable
from bt_llm.language.conditions.facts import Comparison, Fact, is_plain_fact
from bt_llm.language.domains import Clause, Domain, Skill
from bt_llm.language.files.documents import prefix_errors
from bt_llm.language.worlds import World

Step = tuple[str, Mapping[str, Any]]  # a skill and its arguments
_Scope = Mapping[str, Any]  # PDDL's expression for each of our variables

_ARITHMETIC = {"+": operator.add, "-": operator.sub, "*": operator.mul, "/": operator.truediv}
_CAVEATS = {
    "unknown": "nothing is unknown: the problem starts from the simulator's true state, known() is "
    "true, and a skill senses nothing.",
    "values": "parameters that are values, and readings that are no numbers, are left out.",
    "costs": "costs, resources and failures are left out.",
    "map": "the map is left out, so any place can be reached from any other.",
}


class Export:
    """One PDDL problem, made of a domain and perhaps a world and a task."""

    def __init__(
        self,
        domain: Domain,
        world: World | None = None,
        facts: frozenset[Fact] = frozenset(),
        goals: Sequence[Condition] = (),
        rules: Sequence[Condition] = (),
    ) -> None:
        """`facts` are true at the start, `goals` at the end, and `rules` in every state."""
        self._domain, self._caveats = domain, {"costs"}
        self._environment = environment()
        self._build = self._environment.expression_manager
        self._problem = up.Problem(domain.name)
        # PDDL gives an object one type and we give it many, so each of ours is a predicate.
        self._type = self._environment.type_manager.UserType("thing")
        self._kinds: dict[str, up.Fluent] = {}
        self._vocabulary = domain.vocabulary(
            {**world.things, **world.hidden_things} if world else {}
        )
        self._objects = {x: up.Object(x, self._type) for x in self._vocabulary.things}
        self._fluents: dict[str, up.Fluent] = {}
        self._variables = 0
        with _building():
            self._add_domain([*goals, *rules])
            self._set_facts(facts)
            for goal in goals:
                self._problem.add_goal(self._condition(goal, {}))
            for rule in (*domain.invariants, *rules) if world else ():
                self._problem.add_state_invariant(self._condition(rule, {}))
        self._caveats |= {"map"} if world and world.map else set()
        self._caveats |= {"unknown"} if world and (world.unknown or world.hidden) else set()

    @property
    def caveats(self) -> dict[str, str]:
        """What the PDDL does not say."""
        return {key: text for key, text in _CAVEATS.items() if key in self._caveats}

    def texts(self, steps: Sequence[Step] | None = None) -> dict[str, str]:
        """Return the domain, the problem and, with `steps`, the plan, by their files' names."""
        writer = PDDLWriter(self._problem)
        texts = {"domain.pddl": writer.get_domain(), "problem.pddl": writer.get_problem()}
        if steps is not None:
            calls = [self._call(*step) for step in steps]
            texts["plan.pddl"] = writer.get_plan(SequentialPlan(calls))
        return texts

    def _call(self, skill: str, args: Mapping[str, Any]) -> ActionInstance:
        things = (self._term(args[name], {}) for name in _things(self._domain.skills[skill]))
        return ActionInstance(self._problem.action(skill), tuple(things))

    def _add_domain(self, more: Sequence[Condition]) -> None:
        domain, types = self._domain, self._environment.type_manager
        self._problem.add_objects(self._objects.values())
        for name, predicate in domain.predicates.items():
            self._fluents[name] = self._fluent(name, types.BoolType(), list(predicate.params))
            self._caveats |= {"unknown"} if predicate.unknown_by_default else set()
        # Validators refuse a function that has no value, so those that nothing needs stay out.
        used = {atom.predicate for skill in domain.skills.values() for atom in skill.atoms()}
        used |= {
            atom.predicate for x in (*domain.invariants, *more) for atom in conditions.atoms(x)
        }
        for name, quantity in domain.quantities.items():
            if quantity.value == "number" and name in used:
                self._fluents[name] = self._fluent(name, types.RealType(), list(quantity.params))
        for skill in domain.skills.values():
            with prefix_errors(f"the skill {skill.name}"):
                self._problem.add_action(self._action(skill))

    def _set_facts(self, facts: frozenset[Fact]) -> None:
        for fact in sorted(facts, key=str):
            key, value = (fact.left, fact.right) if isinstance(fact, Comparison) else (fact, True)
            if key.predicate in self._fluents and (key is not fact or is_plain_fact(fact)):
                atom = self._atom(Atom(key.predicate, key.args), {})
                self._problem.set_initial_value(atom, value is True or Fraction(str(value)))

    def _fluent(self, name: str, kind: Any, params: Sequence[str]) -> up.Fluent:
        signature = OrderedDict.fromkeys(params, self._type)
        fluent = up.Fluent(name, kind, signature)
        default = {"default_initial_value": False} if kind.is_bool_type() else {}
        return self._problem.add_fluent(fluent, **default)

    def _action(self, skill: Skill) -> up.InstantaneousAction:
        things = _things(skill)
        self._caveats |= {"values"} if len(things) < len(skill.params) else set()
        self._caveats |= {"unknown"} if skill.senses else set()
        signature = OrderedDict.fromkeys(things, self._type)
        action = up.InstantaneousAction(skill.name, signature)
        scope = {name: self._build.ParameterExp(action.parameter(name)) for name in things}
        for name, kind in things.items():
            action.add_precondition(self._is_of(scope[name], kind))
        for condition in skill.requires:
            action.add_precondition(self._condition(condition, scope))
        for clause in skill.effects:
            self._add_effect(action, clause, scope, {**things, **clause.variables})
        return action

    def _add_effect(
        self,
        action: up.InstantaneousAction,
        clause: Clause,
        scope: _Scope,
        kinds: Mapping[str, str],
    ) -> None:
        if clause.after:
            raise InvalidInputError("a delayed effect cannot be written in PDDL")
        if clause.atom.predicate not in self._fluents or isinstance(
            clause.statement, conditions.Known
        ):
            self._caveats.add(
                "values" if isinstance(clause.statement, conditions.Compare) else "unknown"
            )
            return
        loop = {name: self._variable(name) for name in clause.variables}
        scope = {**scope, **{name: self._build.VariableExp(x) for name, x in loop.items()}}
        fits = (self._is_of(scope[name], kind) for name, kind in clause.variables.items())
        when = self._build.And(
            *fits, *self._fits(clause.atom, scope, kinds), self._condition(clause.when, scope)
        )
        fact, variables = self._atom(clause.atom, scope), list(loop.values())
        if isinstance(clause.statement, conditions.Compare):
            action.add_effect(fact, self._number(clause.statement.right, scope), when, variables)
            return
        action.add_effect(fact, clause.value, when, variables)
        for rival, same, more in self._rivals(clause.atom, scope) if clause.value else ():
            action.add_effect(rival, False, self._build.And(when, *same), [*variables, *more])

    def _rivals(self, atom: Atom, scope: _Scope) -> Iterator[tuple[Any, list[Any], list[Any]]]:
        """Yield each fact that this one excludes, with the conditions and variables for that.

        The fact itself may be among them, since in PDDL an addition wins over a deletion.
        """
        for group in self._domain.exclusive:
            for pattern in (each for each in group if each.predicate == atom.predicate):
                bound, same = dict[str, Any](), []
                for slot, arg in zip(pattern.args, atom.args, strict=True):
                    term = self._term(arg, scope)
                    if isinstance(slot, str) or slot.name in bound:
                        same.append(self._build.Equals(term, self._term(slot, bound)))
                    elif slot.name != "_":
                        bound[slot.name] = term
                for rival in (x for x in group if x is not pattern or Variable("_") in x.args):
                    free = {
                        i: self._variable("other")
                        for i, x in enumerate(rival.args)
                        if x == Variable("_")
                    }
                    args = (
                        free[i] if i in free else self._term(x, bound)
                        for i, x in enumerate(rival.args)
                    )
                    yield self._fluents[rival.predicate](*args), same, list(free.values())

    def _condition(self, condition: Condition, scope: _Scope) -> Any:
        build = self._build
        match condition:
            case conditions.Constant(value):
                return build.Bool(value)
            case Atom():
                return self._atom(condition, scope)
            case conditions.Known():
                self._caveats.add("unknown")
                return build.TRUE()
            case conditions.Not(operand):
                return build.Not(self._condition(operand, scope))
            case conditions.Junction(word, parts):
                return (build.And if word == "and" else build.Or)(
                    self._condition(x, scope) for x in parts
                )
            case conditions.Member(term, things):
                return self._is_among(self._term(term, scope), things, scope)
            case conditions.Compare(left, sign, right):
                sides = self._number(left, scope), self._number(right, scope)
                compare = {"<": build.LT, "<=": build.LE, ">": build.GT, ">=": build.GE}
                test = compare.get(sign, build.Equals)(*sides)
                return build.Not(test) if sign == "!=" else test
            case conditions.Quantified(word, body, binders) if word != "count":
                variables, tests = [], []
                for binder in binders:
                    variables.append(variable := self._variable(binder.variable))
                    tests.append(self._is_among(build.VariableExp(variable), binder.range, scope))
                    scope = {**scope, binder.variable: build.VariableExp(variable)}
                    tests += [self._condition(test, scope) for test in binder.filters]
                if word == "any":
                    return build.Exists(build.And(*tests, self._condition(body, scope)), *variables)
                return build.Forall(
                    build.Implies(build.And(tests), self._condition(body, scope)), *variables
                )
        raise InvalidInputError(f"{condition} cannot be written in PDDL")

    def _number(self, number: Operand, scope: _Scope) -> Any:
        match number:
            case Atom(name, args) if name in self._fluents and not any(
                map(self._vocabulary.is_here, args)
            ):
                return self._atom(number, scope)
            case Arithmetic(sign, operands) if sign in _ARITHMETIC:
                return reduce(_ARITHMETIC[sign], (self._number(x, scope) for x in operands))
            case int() | float():
                return self._build.auto_promote(Fraction(str(number)))[0]
        raise InvalidInputError(f"{conditions.spell_operand(number)} cannot be written in PDDL")

    def _atom(self, atom: Atom, scope: _Scope) -> Any:
        return self._fluents[atom.predicate](*(self._term(arg, scope) for arg in atom.args))

    def _fits(self, atom: Atom, scope: _Scope, kinds: Mapping[str, str]) -> list[Any]:
        """Return the conditions under which a fact's arguments are of its parameters' types."""
        declared = (
            self._domain.predicates.get(atom.predicate) or self._domain.quantities[atom.predicate]
        )
        pairs = zip(atom.args, declared.params.values(), strict=True)
        return [
            self._is_of(scope[arg.name], kind)
            for arg, kind in pairs
            if isinstance(arg, Variable) and kind not in self._domain.types[kinds[arg.name]]
        ]

    def _term(self, term: Term, scope: _Scope) -> Any:
        return (
            scope[term.name]
            if isinstance(term, Variable)
            else self._build.ObjectExp(self._objects[term])
        )

    def _is_among(self, thing: Any, things: conditions.Range, scope: _Scope) -> Any:
        if isinstance(things, str):
            return self._is_of(thing, things)
        return self._build.Or(self._build.Equals(thing, self._term(x, scope)) for x in things)

    def _is_of(self, thing: Any, kind: str) -> Any:
        if all(kind in above for above in self._domain.types.values()):
            return self._build.TRUE()
        if kind not in self._kinds:
            name = f"is_{kind}"
            while name in self._domain.predicates or name in self._domain.quantities:
                name += "_"
            self._kinds[kind] = self._fluent(name, self._environment.type_manager.BoolType(), ["x"])
            for member in self._vocabulary.members.get(kind, ()):
                self._problem.set_initial_value(self._kinds[kind](self._objects[member]), True)
        return self._kinds[kind](thing)

    def _variable(self, name: str) -> up.Variable:
        self._variables += 1  # so that none hides another
        return up.Variable(f"{name}{self._variables}", self._type)


@contextmanager
def _building() -> Iterator[None]:
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # of a name that is used twice, which the writer mends
            yield
    except UPException as error:
        raise InvalidInputError(f"this cannot be written in PDDL: {error}") from None


def _things(skill: Skill) -> dict[str, str]:
    return {name: kind for name, kind in skill.params.items() if isinstance(kind, str)}
