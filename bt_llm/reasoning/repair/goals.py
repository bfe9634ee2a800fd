"""What a replaced subtree was meant to bring about, so that a substitution is never a success."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import chain, combinations, islice, product

from bt_llm.language import trees
from bt_llm.language.conditions import Atom, Condition, Constant, Not
from bt_llm.language.conditions.facts import Fact, is_plain_fact
from bt_llm.language.trees import Node
from bt_llm.reasoning.expansion.commitments import literals_set_by
from bt_llm.reasoning.state.actions import Action
from bt_llm.reasoning.state.belief import Belief
from bt_llm.reasoning.state.formulas import Literal, conjuncts, literals
from bt_llm.reasoning.state.scene import Scene

_MAX_BRANCHES = 32


@dataclass
class Goals:
    """What one branch of a subtree was to bring about, and has not yet."""

    in_turn: list[Condition]  # each must be true at some time, in this order
    at_the_end: list[Condition]
    actions: Counter[Action]  # they change no fact, so only running them counts

    def remove_reached(self, scene: Scene, belief: Belief, *, ended: bool) -> None:
        """Remove the goals that are reached. Those for the end count only once it has `ended`."""
        while self.in_turn and belief.holds(scene.formula(self.in_turn[0])):
            del self.in_turn[0]
        if ended:
            self.at_the_end = [c for c in self.at_the_end if not belief.holds(scene.formula(c))]

    @property
    def conditions(self) -> list[Condition]:
        """The conditions that are yet to be reached."""
        return list(dict.fromkeys([*self.in_turn, *self.at_the_end]))

    @property
    def unreached(self) -> list[str]:
        """The conditions and actions that are still missing, as text."""
        return list(map(str, [*self.conditions, *+self.actions]))


def goals_of(
    node: Node,
    scene: Scene,
    belief: Belief,
    finished: Iterable[Node] = (),
    following: Sequence[Node] = (),
) -> list[Goals]:
    """Return the goals of each branch that would have made the node succeed.

    What the `finished` steps did must stay done. The `following` steps count too, because what
    they bring about may rest on the node: a heater heats nothing if its door was not closed.
    """
    done = _work_of(finished, scene, belief)
    return [_goals(steps, following, dict(done), scene, belief) for steps in _branches(node)]


def work_to_keep(
    nodes: Iterable[Node], scene: Scene, belief: Belief, finished: Sequence[Node]
) -> Goals:
    """Return what the finished steps did, except what any of the nodes is meant to change."""
    kept = _conditions(_work_of(finished, scene, belief))
    for node in nodes:
        for goals in goals_of(node, scene, belief, finished):
            kept = [condition for condition in kept if condition in goals.at_the_end]
    return Goals([], kept, Counter())


def _conditions(facts: dict[Fact, bool]) -> list[Condition]:
    return [Atom(*fact) if true else Not(Atom(*fact)) for fact, true in facts.items()]


def _branches(node: Node) -> list[list[Node]]:
    """Return each way for the node to succeed, as its outermost goals, checks and actions."""
    if node.is_replacement or isinstance(node, trees.Pause):
        return [[]]
    if isinstance(node, trees.Do | trees.Achieve | trees.Check):
        return [[node]]
    if isinstance(node, trees.Wait):
        return [[trees.Check(condition=node.condition)]]
    if trees.has_unknown_iterations(node):  # nothing can stand in for these
        return [[trees.Check(condition=Constant(False))]]
    if isinstance(node, trees.Interrupt):
        return _branches(node.children[0])
    if isinstance(node, trees.Invert):
        return [[_failure_of(node.children[0])]]
    children = [_branches(child) for child in node.children]
    if isinstance(node, trees.Branch):
        tests, then, otherwise = children
        taken = ([*test, *steps] for test in tests for steps in then)
        passed = ([_failure_of(node.children[0]), *steps] for steps in otherwise)
        return list(islice(chain(taken, passed), _MAX_BRANCHES))
    if isinstance(node, trees.Repeat):
        return [(steps * node.times)[: trees.MAX_NODES] for steps in children[0]]
    need = node.need if isinstance(node, trees.Parallel) else len(children)
    need = 1 if isinstance(node, trees.Fallback) else need
    ways = (way for chosen in combinations(children, need) for way in product(*chosen))
    return [list(chain(*way)) for way in islice(ways, _MAX_BRANCHES)]


def _failure_of(node: Node) -> Node:
    """Return a check that stands for the node's failing. Nothing can stand for an action's."""
    opposite = Not(node.condition) if isinstance(node, trees.Check) else Constant(False)
    return trees.Check(condition=opposite)


def _work_of(steps: Iterable[Node], scene: Scene, belief: Belief) -> dict[Fact, bool]:
    """Return the facts that the steps set and that still hold, except those about the robot."""
    made = (x for step in steps for x in literals_set_by(step, scene))
    done = (x for x in made if is_plain_fact(x.fact) and belief.holds(x))
    return dict(x for x in done if not scene.exclusion.is_about_the_robot(x.fact))


def _goals(
    steps: list[Node],
    following: Sequence[Node],
    net: dict[Fact, bool],
    scene: Scene,
    belief: Belief,
) -> Goals:
    """Return the goals of one branch. `net` gathers the facts that it leaves set at its end."""
    goals = Goals([], [], Counter())
    for index, step in enumerate([*steps, *following]):
        if isinstance(step, trees.Do):
            action = scene.action(step.skill, step.args)
            sets_facts = any(isinstance(each.statement, Atom) for each in action.skill.effects)
            if index < len(steps) and not sets_facts and not action.skill.senses:
                goals.actions[action] += 1
            _note_effects(action, net, scene, belief)
            belief = belief.apply(action.effects)
            continue
        if not isinstance(step, trees.Check):
            _drop_robot_facts(list(net), net, scene)
        if index >= len(steps):
            break  # nobody knows what its steps will be
        assert step.condition is not None
        goals.in_turn.append(step.condition)
        formula = scene.formula(step.condition)
        _drop_contradicted(literals(formula), net, belief)
        belief = belief.learn(part for part in conjuncts(formula) if isinstance(part, Literal))
    if steps and isinstance(steps[-1], trees.Achieve):
        goals.at_the_end.append(steps[-1].condition)
    goals.at_the_end += _conditions(net)
    return goals


def _note_effects(action: Action, net: dict[Fact, bool], scene: Scene, belief: Belief) -> None:
    _drop_robot_facts((fact for fact, true in literals(action.precondition) if true), net, scene)
    made = [x for case in action.effects if belief.holds(case.when) for x in case.literals]
    _drop_contradicted(made, net, belief)
    net.update(x for x in made if is_plain_fact(x.fact))


def _drop_robot_facts(facts: Iterable[Fact], net: dict[Fact, bool], scene: Scene) -> None:
    """Drop facts about the robot: where it stood for the sake of a later step is no goal."""
    for fact in facts:
        if fact in net and scene.exclusion.is_about_the_robot(fact):
            del net[fact]


def _drop_contradicted(later: Iterable[Literal], net: dict[Fact, bool], belief: Belief) -> None:
    for fact, value in later:
        for other in (fact, *belief.excluded_by(fact)) if value else (fact,):
            net.pop(other, None)
