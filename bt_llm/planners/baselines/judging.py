"""Whether a run of steps did what was asked, by the goals that the language step reads."""

from collections.abc import Iterator, Sequence
from itertools import accumulate, pairwise

from bt_llm.language import trees
from bt_llm.language.conditions.facts import is_plain_fact
from bt_llm.language.trees import Node, Tree
from bt_llm.planners.formats.commands.order import lasting_steps
from bt_llm.planners.rounds import Feedback
from bt_llm.reasoning.situation import Situation
from bt_llm.reasoning.state.formulas import literals


def faults(task: Tree, start: Situation, rounds: Sequence[Feedback]) -> Iterator[str]:
    """Yield each way in which the rounds fall short of the task, or go beyond it."""
    end = rounds[-1].situation
    scene, actions = end.scene, [each.action for round_ in rounds for each in round_.attempts]
    done = [each.action for round_ in rounds for each in round_.attempts if not each.failure]

    def unmet(node: Node) -> list[str]:
        match node:
            case trees.Achieve(condition=goal):
                return [] if end.belief.holds(scene.formula(goal)) else [f"{goal} does not hold"]
            case trees.Check(condition=test):
                is_other_branch = start.belief.value(scene.formula(test)) is False
                return [f"{test} did not hold"] if is_other_branch else []
            case trees.Do(skill=skill, args=args):
                return [] if scene.action(skill, args) in done else [f"{skill} was not done"]
            case trees.Fallback():
                return min(map(unmet, node.children), key=len)
            case trees.Sequence() | trees.Guard():
                return [each for step in lasting_steps(node, start) for each in unmet(step)]
        return [f"steps alone cannot show that a {trees.keyword(node)} was carried out"]

    yield from unmet(task.root)
    states = list(accumulate(done, lambda was, step: step.after_success(was), initial=start.belief))
    for rule in task.keep:
        values = [state.value(scene.formula(rule)) for state in states]
        if any(was is not False and now is False for was, now in pairwise(values)):
            yield f"the rule {rule} was broken"
    goals = (scene.formula(node.condition) for node in task.root.walk() if node.condition)
    asked = {thing for goal in goals for fact, _ in literals(goal) for thing in fact.args[:1]}
    means = {fact for action in actions for fact, _ in literals(action.precondition)}
    for fact in sorted(filter(is_plain_fact, end.belief.true - start.belief.true)):
        is_means = fact in means and not end.belief.excluded_by(fact)  # such as an open door
        is_free = (
            is_means or scene.exclusion.is_robot_position(fact) or fact in start.belief.unknown
        )
        if not is_free and asked.isdisjoint(fact.args[:1]):
            yield f"nobody asked for {fact}"
