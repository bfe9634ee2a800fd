"""The gate's verdict on a tree: every way that it can go from a belief, summed up in a report."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Literal

from bt_llm.language.conditions import Atom, Condition, Junction, Quantified, atoms
from bt_llm.language.conditions.facts import subjects_of
from bt_llm.language.names import short_list
from bt_llm.language.trees import Achieve, Interrupt, Node, Tree, has_unreachable_step, is_reactive
from bt_llm.reasoning.expansion.expander import Expander
from bt_llm.reasoning.gate.explorer import Ending, Explorer
from bt_llm.reasoning.gate.tick import Hazard, Simulation, Undecided
from bt_llm.reasoning.state.belief import Belief
from bt_llm.reasoning.state.failures import Failure
from bt_llm.reasoning.state.formulas import literals
from bt_llm.reasoning.state.scene import Scene

UNREACHABLE_STEP = "a step that goes on for ever can have no step after it"
ROUTE_NOT_CHECKED = (
    "the route is not checked: without a map's links, a rule binds only where the robot is sent"
)


@dataclass(frozen=True)
class Report:
    """The gate's verdict on a tree, and that tree with its goals expanded. True if it may run."""

    verdict: Literal["proved", "depends", "refuted", "undecided"]
    tree: Tree
    reason: str | None = None
    depends_on: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()
    _endings: tuple[Ending, ...] = field(default=(), repr=False, compare=False)

    def __bool__(self) -> bool:
        return self.verdict in ("proved", "depends")

    def __str__(self) -> str:
        if self.verdict == "depends":
            return f"depends on {short_list(self.depends_on)}"
        return f"{self.verdict}: {self.reason}" if self.reason else self.verdict


class Unsafe(Report):
    """A tree that is refuted for what it might do, and not just because it would fail."""


def verify(tree: Tree, scene: Scene, expander: Expander, belief: Belief) -> Report:
    """Simulate a tree, which must be linked to the scene, and return the gate's report."""
    keep = tuple(dict.fromkeys([*expander.limits.keep, *tree.keep]))
    simulation = Simulation(scene, expander.within(replace(expander.limits, keep=keep)))
    explorer = Explorer(tree.root, simulation)
    try:
        explorer.explore(belief)
    except Hazard as hazard:
        return _refuted(tree, hazard.failure)
    except Undecided as error:
        return Report("undecided", tree, _located(error.failure))
    if explorer.has_livelock():
        return _refuted(tree, _livelock(tree.root))
    if not (explorer.successes or simulation.is_incomplete):
        never = Failure("no_way", "it waits for what is never true")
        return _refuted(tree, explorer.failure or never)
    notes = tuple(_notes(tree, simulation, belief))
    tree = replace(tree, root=_expanded(tree.root, simulation.expansions))
    if not (explorer.failure or simulation.is_incomplete or simulation.waits_for_world):
        return Report("proved", tree, notes=notes, _endings=tuple(explorer.endings))
    causes = tuple(map(str, simulation.depends_on))
    if explorer.successes == {True} and not simulation.is_incomplete:  # only after a fault
        causes = ("a skill that fails", *causes)
    causes = causes or ("the order in which things happen",)
    return Report("depends", tree, None, causes, notes, tuple(explorer.endings))


def endings_of(report: Report) -> tuple[Ending, ...]:
    """Return the successes that the gate has found, which are no part of the public report."""
    return report._endings


def _refuted(tree: Tree, failure: Failure) -> Report:
    kind = Unsafe if failure.code in ("hazard", "loop") else Report
    when = ", at the start or after a step under it" if failure.code == "guard" else ""
    return kind("refuted", tree, _located(failure) + when)


def _located(failure: Failure) -> str:
    return f"{failure.where}: {failure.message}" if failure.where else failure.message


def _livelock(root: Node) -> Failure:
    """Return the failure of a tree that can cycle, at its first node that restarts a child."""
    node = next(filter(_restarts_children, root.walk()), root)
    cause = "a reactive node keeps starting an earlier child"
    if isinstance(node, Interrupt):
        cause = "the child keeps setting off the interrupt"
    return Failure("loop", f"it can go round for ever: {cause}", where=node.where)


def _restarts_children(node: Node) -> bool:
    return isinstance(node, Interrupt) or is_reactive(node)


def _expanded(node: Node, expansions: dict[Node, Node]) -> Node:
    children = (expansions[node],) if node in expansions else node.children
    return replace(node, children=tuple(_expanded(child, expansions) for child in children))


def _notes(tree: Tree, simulation: Simulation, belief: Belief) -> Iterator[str]:
    """Yield what may surprise the author of a tree that has passed."""
    for node, how in simulation.expansions.items():
        if node.children and node.children[0] is not how:
            steps = f"the engine's stored steps for {node.condition}"
            yield f"{steps} do not fit here, and were written anew"
    for node in tree.root.walk():
        if isinstance(node, Achieve) and _filters_by_facts(node.condition):
            subject = f"the `if` in {node.condition}"
            yield f"{subject} is about the end state, not about how things are now"
    for rule in tree.keep:
        formula = simulation.scene.formula(rule)
        subjects = (key for fact, _ in literals(formula) for key in subjects_of(fact))
        if belief.value(formula) is False:
            yield f"the rule {rule} is broken already"
        elif any(subject in simulation.scene.live for subject in subjects):
            yield f"the world can break the rule {rule}, and only a guard would stop the robot"
    if _has_unchecked_routes(simulation):
        yield ROUTE_NOT_CHECKED
    if has_unreachable_step(tree.root):
        yield UNREACHABLE_STEP
    yield from simulation.notes


def _has_unchecked_routes(simulation: Simulation) -> bool:
    """Return whether a rule is about places, and no map or skill says what lies between."""
    scene, domain = simulation.scene, simulation.scene.domain
    if not simulation.expander.rules.about_places or (scene.map and scene.map.has_links):
        return False
    needs = (domain.skills[name].requires for name in domain.destinations)
    return not all(
        any(x.predicate == domain.position for c in each for x in atoms(c)) for each in needs
    )


def _filters_by_facts(condition: Condition) -> bool:
    """Return whether an `all` has a filter on facts, and so is reached by falsifying those too."""
    if isinstance(condition, Junction):
        return any(map(_filters_by_facts, condition.parts))
    if not isinstance(condition, Quantified) or condition.word != "all":
        return False
    return any(isinstance(test, Atom) for binder in condition.binders for test in binder.filters)
