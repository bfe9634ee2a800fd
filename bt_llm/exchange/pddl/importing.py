"""Importing PDDL: the domain as a domain, and a problem as a world and a tree."""

from itertools import permutations
from typing import Any

from unified_planning.model import DurativeAction, FNode, Problem

from bt_llm.errors import InvalidInputError
from bt_llm.exchange.imported import Imported
from bt_llm.exchange.pddl.actions import conditions_of, set_at_start, skill_of
from bt_llm.exchange.pddl.expressions import (
    TOTAL_COST,
    Expressions,
    Names,
    junction,
    number_of,
    wanted_by,
)
from bt_llm.exchange.pddl.reading import read_pddl
from bt_llm.language.conditions import parts_of
from bt_llm.language.domains.domain_file import read_domain
from bt_llm.language.files.documents import Document, parse_yaml, prefix_errors, yaml_text
from bt_llm.language.files.schemas import VERSION, validate
from bt_llm.language.trees.library import Library
from bt_llm.language.trees.linking import link
from bt_llm.language.trees.tree_file import read_tree, tree_json
from bt_llm.language.worlds.world_file import read_world

_HEADER = "Imported from PDDL. A `description` for each predicate and skill helps the model."
_SEQUENTIAL = "A durative action is one step here, so no two overlap. Its cost is its duration."
_SECONDS = "A cost is in seconds. A call is cancelled after ten times that, and a minute at least."


def import_pddl(domain_path: str, problem_path: str | None = None) -> Imported:
    """Return our files. Each has been read back, so that none is written that would not load."""
    alone, problem = read_pddl(domain_path, problem_path)
    names = Names()
    with prefix_errors(domain_path):
        data = _domain(alone, names)
        files = {"domain.yaml": yaml_text(data, _HEADER)}
        domain = read_domain(parse_yaml(files["domain.yaml"], "as domain.yaml"))
    notes = [_SEQUENTIAL] if any(isinstance(x, DurativeAction) for x in alone.actions) else []
    notes += [_SECONDS] if any("cost" in skill for skill in data["skills"].values()) else []
    if problem is not None:
        with prefix_errors(str(problem_path)):
            files["world.yaml"] = yaml_text(_world(problem, alone, names))
            validate(document := parse_yaml(files["world.yaml"], "as world.yaml"), "world")
            world = read_world(document, domain)
            tree = read_tree(Document("as tree.json", _tree(problem, names)))
            link(tree, {}, domain, domain.vocabulary(world.things), Library())
            files["tree.json"] = tree_json(tree)
    return Imported(files, notes)


def _domain(model: Problem, names: Names) -> dict[str, Any]:
    predicates, readings = dict[str, Any](), dict[str, Any]()
    for fluent in (each for each in model.fluents if each.name != TOTAL_COST):
        variables = Names()  # by position too, since PDDL allows (in ?x ?x)
        params = {variables(x.name, str(i)): x.type.name for i, x in enumerate(fluent.signature)}
        entry = {"params": params} if params else {}
        if fluent.type.is_bool_type():
            predicates[names(fluent.name)] = entry
        elif fluent.type.is_user_type():
            raise InvalidInputError(
                f"{fluent.name} has an object as its value, which cannot be carried over"
            )
        else:
            readings[names(fluent.name)] = {**entry, "value": "number"}
    skills = {}
    for action in model.actions:
        with prefix_errors(f"the action {action.name}"):
            skills[action.name] = skill_of(action, names)
    _refuse_overlaps(model)
    sections = {
        "types": {kind.name: kind.father and kind.father.name for kind in model.user_types},
        "things": {each.name: each.type.name for each in model.all_objects},
        "predicates": predicates,
        "readings": readings,
        "skills": skills,
    }
    needed = {k: v for k, v in sections.items() if v or k not in ("things", "readings")}
    return {"version": VERSION, "name": model.name, **needed}


def _refuse_overlaps(model: Problem) -> None:
    """Raise if one action needs a fact that holds only while another runs."""
    for action, other in permutations(model.actions, 2):
        needs = {fact for test in conditions_of(other) for fact in wanted_by(test) if fact[1]}
        if shared := needs & set_at_start(action, only_undone=True):
            raise InvalidInputError(
                f"{other.name} needs {min(shared)[0]}, which holds only while {action.name} runs; "
                "required concurrency cannot be carried over"
            )


def _refuse_breaches(problem: Problem, rule: FNode) -> None:
    """Raise if an action's start could break a rule, since the gate sees only its net result."""
    for action in problem.actions:
        if shared := wanted_by(rule, False) & set_at_start(action):
            raise InvalidInputError(
                f"a constraint on {min(shared)[0]}, which {action.name} changes at its start, "
                "cannot be carried over"
            )


def _world(problem: Problem, domain: Problem, names: Names) -> dict[str, Any]:
    if problem.timed_effects or problem.timed_goals:
        raise InvalidInputError("a timed initial literal cannot be carried over")
    ours, facts = Expressions(names), []
    for fact, value in problem.explicit_initial_values.items():
        if value.is_true():
            facts.append(str(ours.atom(fact)))
        elif not value.is_false() and fact.fluent().name != TOTAL_COST:
            facts.append(f"{ours.atom(fact)} == {number_of(value)}")
    own = (each for each in problem.all_objects if not domain.has_object(each.name))
    things = {each.name: each.type.name for each in own}
    return {"version": VERSION, "domain": "domain.yaml", "things": things, "facts": facts}


def _tree(problem: Problem, names: Names) -> dict[str, Any]:
    for metric in problem.quality_metrics:
        is_final = metric.is_minimize_expression_on_final_state()
        if metric.is_maximize_expression_on_final_state() or (
            is_final and str(metric.expression) != TOTAL_COST
        ):
            raise InvalidInputError(
                "a metric other than total-cost or total-time cannot be carried over"
            )
    ours = Expressions(names)
    goal = junction("and", map(ours.condition, problem.goals))
    keep: list[str] = []
    for rule in (x for constraint in problem.trajectory_constraints for x in _always(constraint)):
        _refuse_breaches(problem, rule)
        keep += map(str, parts_of(ours.condition(rule)))
    return {"version": VERSION, "keep": keep, "root": {"achieve": str(goal)}}


def _always(constraint: FNode) -> list[FNode]:
    """Return what a constraint says must always hold."""
    if constraint.is_and():
        return [rule for part in constraint.args for rule in _always(part)]
    if not constraint.is_always():
        word = constraint.node_type.name.lower().replace("_", "-")
        raise InvalidInputError(f"a constraint with {word} cannot be carried over")
    return list(constraint.args)
