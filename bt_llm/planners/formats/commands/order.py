"""Commands run in their order, but what each brings about should last."""

from dataclasses import replace

from bt_llm.language.conditions import Atom, conjunction, parts_of
from bt_llm.language.conditions.facts import Fact, is_plain_fact
from bt_llm.language.trees import Achieve, Do, Node, Sequence
from bt_llm.reasoning.situation import Situation
from bt_llm.reasoning.state.formulas import FALSE, Literal, assume, conjuncts, literals
from bt_llm.reasoning.state.scene import Scene


def with_goals_kept(node: Node, situation: Situation) -> Node:
    """Taken in turn, "serve the pie, heat the pie" would leave it in the oven."""
    node = replace(node, children=tuple(with_goals_kept(c, situation) for c in node.children))
    goals = [each for each in node.children if isinstance(each, Achieve) and not each.children]
    if not isinstance(node, Sequence) or len(goals) < len(node.children):
        return node
    lasting = [each for each in lasting_steps(node, situation) if isinstance(each, Achieve)]
    lasting = [each for each in lasting if not _is_a_trip(each, situation.scene)]
    if lasting in ([], goals[-1:]) or (stands := _leaves_standing(goals, lasting, situation)):
        return node
    parts = [part for each in lasting for part in parts_of(each.condition)]
    together = replace(lasting[0], condition=conjunction(parts))
    if stands is False and lasting == goals:
        return together
    return replace(node, children=(*goals, together))


def lasting_steps(node: Node, situation: Situation) -> list[Node]:
    """Return a node's children, without the goals that a later one takes over or undoes."""
    goals = [each for each in node.children if isinstance(each, Achieve)]
    passing = [g for i, g in enumerate(goals) if not _should_last(g, goals[i + 1 :], situation)]
    return [each for each in node.children if each not in passing]


def _is_a_trip(goal: Achieve, scene: Scene) -> bool:
    facts = [fact for fact, _ in literals(scene.formula(goal.condition)) if is_plain_fact(fact)]
    return bool(facts) and all(map(scene.exclusion.is_where_the_robot_is, facts))


def _should_last(goal: Achieve, later: list[Achieve], situation: Situation) -> bool:
    scene = situation.scene
    formula = scene.formula(goal.condition)
    facts = [fact for fact, _ in literals(formula) if is_plain_fact(fact)]
    if later and _is_a_trip(goal, scene):
        return False
    named = {fact for each in later for fact, _ in literals(scene.formula(each.condition))}
    if facts and all(_is_handed_on(fact, named, scene) for fact in facts):
        return False
    parts = (part for each in later for part in conjuncts(scene.formula(each.condition)))
    for fact, value in (part for part in parts if isinstance(part, Literal)):
        excluded = scene.exclusion.excluded_by(fact) if value else ()
        if assume(formula, {**dict.fromkeys(excluded, False), fact: value}) is FALSE:
            return False
    return True


def _is_handed_on(fact: Fact, named: set[Fact], scene: Scene) -> bool:
    """In "pick one drink, place one drink" they are the same, whichever it turns out to be."""
    excluded = scene.exclusion.excluded_by(fact) & named
    return scene.exclusion.is_about_the_robot(fact) and any(
        rival.predicate != fact.predicate for rival in excluded
    )


def _leaves_standing(
    goals: list[Achieve], lasting: list[Achieve], situation: Situation
) -> bool | None:
    """None if that cannot be told before the robot has looked around."""
    scene, belief = situation.scene, situation.belief
    for goal in goals:
        if belief.holds(scene.formula(goal.condition)):
            continue
        if not isinstance(how := situation.expander.how(goal.condition, None, belief, ()), Node):
            return None
        for step in (node for node in how.walk() if isinstance(node, Do)):
            belief = scene.action(step.skill, step.args).after_success(belief)
    return all(belief.holds(scene.formula(each.condition)) for each in lasting)


def with_visits_in_turn(node: Node, situation: Situation) -> Node:
    """The robot cannot be at all the tables at once."""
    scene = situation.scene
    if isinstance(node, Achieve) and len(parts := conjuncts(scene.formula(node.condition))) > 1:
        facts = [part.fact for part in parts if isinstance(part, Literal) and part.value]
        if len(facts) == len(parts) and all(map(scene.exclusion.is_where_the_robot_is, facts)):
            visits = (replace(node, condition=Atom(*fact)) for fact in facts)
            return Sequence(children=tuple(visits), by=node.by)
    return replace(node, children=tuple(with_visits_in_turn(c, situation) for c in node.children))
