"""How far a running tree has got, as task trees that the gate and a re-planner can read."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

from py_trees.common import Status

from bt_llm.language import trees
from bt_llm.language.conditions import Constant
from bt_llm.language.trees import Node
from bt_llm.reasoning.state.failures import Failure
from bt_llm.runtime.nodes import composites, decorators, iteration, leaves
from bt_llm.runtime.nodes.achieve import AchieveBehaviour
from bt_llm.runtime.nodes.base import NodeBehaviour
from bt_llm.runtime.nodes.state import State

Swaps = Mapping[NodeBehaviour[Any], Node | None]
_LEAST_SECONDS = 0.001


def remaining(behaviour: NodeBehaviour[Any], swaps: Swaps) -> Node | None:
    """Return what is left to do of a subtree, or None, with `swaps` put in place of their keys.

    Of a loop around a swap only this lap is given, as the next starts anew. A new type of node with
    several children needs a case here.
    """
    if behaviour in swaps:
        return swaps[behaviour]
    if behaviour.state == State.SUCCESS:
        return None
    if behaviour.state == State.IDLE:
        return _whole(behaviour)
    node: Node = behaviour.node
    match behaviour:
        case leaves.DoBehaviour(call=call):
            return None if call and call.succeeded else node
        case composites.SequenceBehaviour() | composites.FallbackBehaviour():
            return _series(behaviour, swaps)
        case composites.ParallelBehaviour():
            return _parallel(behaviour, swaps)
        case composites.BranchBehaviour():
            return _branch(behaviour, swaps)
        case decorators.LoopBehaviour():
            return _loop(behaviour, swaps)
        case iteration.IterationBehaviour():
            return _over(behaviour, swaps)
        case composites.InterruptBehaviour():
            return _interrupt(behaviour, swaps)
        case composites.FinallyBehaviour():
            rest, clean_up = (remaining(child, swaps) for child in behaviour.children)
            if isinstance(behaviour.result, Failure) and rest and not _has_a_swap(behaviour, swaps):
                return replace(node, children=(rest, node.children[1]))  # or it would succeed
            if behaviour.result != Status.RUNNING or not (rest and clean_up):
                return clean_up
            return replace(node, children=(rest, clean_up))
        case AchieveBehaviour(is_engine_written=True):
            return replace(node, children=())
        case AchieveBehaviour():
            check = trees.Check(condition=behaviour.node.condition)
            return replace(node, children=(remaining(behaviour.children[0], swaps) or check,))
        case decorators.TimeoutBehaviour():
            left = behaviour.deadline - behaviour.context.executor.clock.now()
            node = replace(behaviour.node, seconds=max(left, _LEAST_SECONDS))
    if not behaviour.children:
        return node
    rest = remaining(behaviour.children[0], swaps)
    return rest and replace(node, children=(rest,))


def finished(behaviour: NodeBehaviour[Any]) -> Iterator[Node]:
    """Yield the outermost goals, and the other actions, that have succeeded."""
    if not isinstance(behaviour, AchieveBehaviour | leaves.DoBehaviour):
        for child in behaviour.children:
            yield from finished(child)
    elif behaviour.state == State.SUCCESS:
        yield behaviour.node


def following(behaviour: NodeBehaviour[Any]) -> Iterator[Node]:
    """Yield the nodes that are sure to run next, if each succeeds."""
    for child, parent in behaviour.edges_to_root():
        if isinstance(parent, composites.SequenceBehaviour) and not parent.node.reactive:
            for sibling in parent.children[parent.children.index(child) + 1 :]:
                yield from _in_order(sibling.node)
        elif not isinstance(parent, decorators.GuardBehaviour | decorators.TimeoutBehaviour):
            return


def _in_order(node: Node) -> Iterator[Node]:
    if isinstance(node, trees.Sequence | trees.Guard | trees.Timeout):
        for child in node.children:
            yield from _in_order(child)
    elif not isinstance(node, trees.Check | trees.Wait | trees.Pause):
        yield node


def _has_a_swap(behaviour: NodeBehaviour[Any], swaps: Swaps) -> bool:
    return any(swap.is_within(behaviour) for swap in swaps)


def _whole(behaviour: NodeBehaviour[Any]) -> Node:
    node: Node = behaviour.node
    if isinstance(node, trees.Iteration) or behaviour.is_engine_written:
        return node
    return replace(node, children=tuple(map(_whole, behaviour.children)))


def _series(
    series: composites.SequenceBehaviour | composites.FallbackBehaviour, swaps: Swaps
) -> Node | None:
    children, current = series.children, series.current
    rest = remaining(children[current], swaps)
    if not rest and isinstance(series, composites.FallbackBehaviour):
        return None
    earlier = map(_whole, children[:current] if series.node.reactive else ())
    nodes = (*earlier, *filter(None, [rest]), *map(_whole, children[current + 1 :]))
    return replace(series.node, children=nodes) if len(nodes) > 1 else next(iter(nodes), None)


def _parallel(parallel: composites.ParallelBehaviour, swaps: Swaps) -> Node | None:
    results = zip(parallel.children, parallel.results, strict=True)
    if parallel.node.finish or parallel.node.tolerate is not None:
        children = (
            (result == Status.RUNNING and remaining(child, swaps))
            or _ended(not isinstance(result, Failure))
            for child, result in results
        )
        return replace(parallel.node, children=tuple(children))
    rests = [remaining(child, swaps) for child, result in results if result == Status.RUNNING]
    need = parallel.node.need - parallel.results.count(Status.SUCCESS) - rests.count(None)
    nodes = tuple(filter(None, rests))
    if need <= 0:
        return None
    return nodes[0] if len(nodes) == 1 else replace(parallel.node, children=nodes, need=need)


def _branch(branch: composites.BranchBehaviour, swaps: Swaps) -> Node | None:
    rest = remaining(branch.children[branch.current], swaps)
    if branch.current and not (branch.node.reactive and rest):
        return rest
    children = list(map(_whole, branch.children))
    children[branch.current] = rest or _ended(True)
    return replace(branch.node, children=tuple(children))


def _ended(has_succeeded: bool) -> Node:
    return trees.Check(condition=Constant(has_succeeded), by="engine")


def _over(over: iteration.IterationBehaviour, swaps: Swaps) -> Node | None:
    """Return what is left of an `each` or a `choose`: around a swap, only this thing's turn."""
    later = replace(over.node, taken=over.taken)
    is_mid_turn = over.is_mid_turn and not over.children[0].node.is_search_only
    rest = remaining(over.children[0], swaps) if is_mid_turn else None
    if not rest or _has_a_swap(over, swaps):
        return rest or later
    series = trees.Fallback if isinstance(later, trees.Choose) else trees.Sequence
    return series(children=(rest, later), by=later.by)


def _interrupt(interrupt: composites.InterruptBehaviour, swaps: Swaps) -> Node | None:
    child, handler = interrupt.children
    rest = remaining(child, swaps)
    later = rest and replace(interrupt.node, children=(rest, _whole(handler)))
    first = remaining(handler, swaps) if interrupt.is_handling else None
    return (
        trees.Sequence(children=(first, later), by=later.by) if first and later else first or later
    )


def _loop(loop: decorators.LoopBehaviour, swaps: Swaps) -> Node | None:
    child, laps = loop.children[0], loop.node.times - loop.lap
    rest = remaining(child, swaps)
    if not laps or _has_a_swap(loop, swaps):
        return rest
    later = replace(loop.node, times=laps)
    if isinstance(loop.node, trees.Retry):
        if child.state == State.FAILURE:
            return later
        return rest and trees.Fallback(children=(rest, later), by=later.by)
    return trees.Sequence(children=(rest, later), by=later.by) if rest else later
