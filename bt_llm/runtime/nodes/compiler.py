"""Compiles a task tree to py_trees behaviours, and swaps a subtree while it runs."""

from typing import Any

from py_trees.common import ParallelPolicy
from py_trees.composites import Composite
from py_trees.decorators import Decorator

from bt_llm.language import trees
from bt_llm.language.trees import Node
from bt_llm.language.trees.tree_file import node_data
from bt_llm.runtime.nodes import composites, decorators, iteration, leaves
from bt_llm.runtime.nodes.achieve import AchieveBehaviour
from bt_llm.runtime.nodes.base import NodeBehaviour
from bt_llm.runtime.nodes.context import Context
from bt_llm.runtime.nodes.expanding import Expanding
from bt_llm.runtime.nodes.state import Path

# The behaviour that runs each type of node. A new type of node needs a row here.
BEHAVIOURS: dict[type[Node], type[NodeBehaviour[Any]]] = {
    trees.Do: leaves.DoBehaviour,
    trees.Check: leaves.CheckBehaviour,
    trees.Wait: leaves.WaitBehaviour,
    trees.Pause: leaves.PauseBehaviour,
    trees.Sequence: composites.SequenceBehaviour,
    trees.Fallback: composites.FallbackBehaviour,
    trees.Parallel: composites.ParallelBehaviour,
    trees.Branch: composites.BranchBehaviour,
    trees.Finally: composites.FinallyBehaviour,
    trees.Interrupt: composites.InterruptBehaviour,
    trees.Guard: decorators.GuardBehaviour,
    trees.Retry: decorators.LoopBehaviour,
    trees.Repeat: decorators.LoopBehaviour,
    trees.Timeout: decorators.TimeoutBehaviour,
    trees.For: decorators.TimeoutBehaviour,
    trees.Invert: decorators.InvertBehaviour,
    trees.Each: iteration.IterationBehaviour,
    trees.Choose: iteration.IterationBehaviour,
    trees.Achieve: AchieveBehaviour,
}


def compile_node(node: Node, context: Context, path: Path = ()) -> NodeBehaviour[Any]:
    """Return the behaviour for a node, with those for its children below it."""
    kind = BEHAVIOURS[type(node)]
    children = [compile_node(child, context, (*path, i)) for i, child in enumerate(node.children)]
    keywords: dict[str, Any] = {}  # what the base classes of the behaviour ask for
    if issubclass(kind, Composite):
        keywords["children"] = children
    if issubclass(kind, Decorator):
        keywords["child"] = children[0]
    if issubclass(kind, Expanding):
        keywords["compile_"] = compile_node
    if isinstance(node, trees.Series):
        keywords["memory"] = not node.reactive
    if isinstance(node, trees.Parallel):
        every, one = ParallelPolicy.SuccessOnAll(), ParallelPolicy.SuccessOnOne()
        keywords["policy"] = every if node.need == len(children) else one
    return kind(node, path, context, **keywords)


def splice(old: NodeBehaviour[Any], new: NodeBehaviour[Any]) -> None:
    """Put one behaviour in another's place, and leave its siblings as they are.

    py_trees' own replace_subtree would restart them. Our parents keep their progress by position.
    """
    old.halt()
    old.context.emit_state_changes()
    parent: Any = old.parent
    parent.children[parent.children.index(old)] = new
    new.parent, old.parent = parent, None
    if isinstance(parent, Decorator):
        parent.decorated = new
    if isinstance(parent, NodeBehaviour) and parent.current_child is old:
        parent.current_child = new
    old.context.events.emit("replaced", path=list(new.path), node=node_data(new.node))
