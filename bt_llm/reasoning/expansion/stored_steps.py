"""The steps that the engine has written before: telling them from a person's, and trying them."""

from collections.abc import Sequence

from bt_llm.language import trees
from bt_llm.language.trees import Node
from bt_llm.reasoning.checkpoints import checkpoint
from bt_llm.reasoning.expansion.plans import Plan, belief_after
from bt_llm.reasoning.search.achievers import Achievers
from bt_llm.reasoning.state.actions import Action, Wait
from bt_llm.reasoning.state.belief import Belief
from bt_llm.reasoning.state.formulas import Formula, Process
from bt_llm.reasoning.state.rules import Rules


def is_engine_written(how: Node | None) -> bool:
    """Return whether the engine wrote all of these steps, and so may write them afresh."""
    return how is None or all(
        node.by == "engine"
        and (
            isinstance(node, trees.Do | trees.Wait)
            or (isinstance(node, trees.Sequence) and not node.reactive)
            or (isinstance(node, trees.Parallel) and node.need == len(node.children))
            or (isinstance(node, trees.Achieve) and node.how is not None)
        )
        for node in how.walk()
    )


def replay(how: Node, belief: Belief, achievers: Achievers, rules: Sequence[Rules]) -> Plan | None:
    """Return the actions that such steps come to from a belief, or None if one cannot work."""
    scene, actions = achievers.scene, list[Action]()

    def after(node: Node, belief: Belief) -> Belief | None:
        checkpoint()
        goal = scene.formula(node.condition) if node.condition else None
        if goal and belief.holds(goal):
            return belief
        options: Sequence[Action] = ()
        if isinstance(node, trees.Do):
            options = achievers.forms_of(scene.action(node.skill, node.args))
        elif isinstance(node, trees.Wait) and goal and (process := process_for(goal, belief)):
            options = achievers.forms_of(Wait.of(process))
        now: Belief | None = belief if node.children else None
        for action in options:
            if now := belief_after(action, belief, rules):
                actions.append(action)
                break
        for child in node.children:
            now = now and after(child, now)
        return now if now and (goal is None or now.holds(goal)) else None

    end = after(how, belief)
    return Plan(end, tuple(actions)) if end else None


def process_for(goal: Formula, belief: Belief) -> Process | None:
    """Return a process under way by whose end a goal holds, if there is one."""
    ends = ((each, Wait.of(each).after_success(belief)) for each in sorted(belief.pending))
    return next((process for process, end in ends if end.holds(goal)), None)
