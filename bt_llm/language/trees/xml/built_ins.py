"""The task nodes that do what each of BehaviorTree.CPP's built-in controls and decorators does."""

import re
from collections.abc import Callable, Mapping, Sequence
from enum import IntEnum
from typing import NamedTuple

from bt_llm.errors import InvalidInputError
from bt_llm.language import trees
from bt_llm.language.conditions import Constant
from bt_llm.language.trees import Node

MAX_TIMES = 1_000

Children = tuple[Node, ...]
Numbers = Mapping[str, int]  # by port


class Starts(IntEnum):
    """How often a node can start in one run, going by the nodes above it."""

    ONCE = 0
    AGAIN = 1
    EVERY_TICK = 2


class BuiltIn(NamedTuple):
    """How to convert one built-in node."""

    make: Callable[[Children, Numbers], Node]
    least: int = 1  # children
    most: int = trees.MAX_NODES
    ports: Mapping[str, int | None] = {}  # each with its default


# These remember their earlier starts, or take a tick between two children.
_ALIKE_UP_TO = {
    **dict.fromkeys(("SequenceWithMemory", "SequenceStar", "RunOnce"), Starts.ONCE),
    **dict.fromkeys(("AsyncSequence", "AsyncFallback"), Starts.AGAIN),
}


def constant(has_succeeded: bool) -> Node:
    """Return a node that ends at once."""
    return trees.Check(condition=Constant(has_succeeded))


def is_instant(node: Node) -> bool:
    """Tell whether a node always ends in the tick in which it starts."""
    kinds = trees.Check | trees.Series | trees.Invert | trees.Branch | trees.Parallel
    return all(isinstance(each, kinds) for each in node.walk())


def starts_of_child(parent: str, earlier: Sequence[Node], count: int) -> Starts:
    """Return how often a node starts its next child, of `count`, each time that it runs."""
    if parent in ("ReactiveSequence", "ReactiveFallback"):
        if len(earlier) < count - 1:
            return Starts.EVERY_TICK
        return Starts.ONCE if all(map(is_instant, earlier)) else Starts.AGAIN
    if parent == "WhileDoElse":
        return Starts.AGAIN if earlier else Starts.EVERY_TICK
    loops = ("Repeat", "RetryUntilSuccessful", "KeepRunningUntilFailure", "RepeatUntil")
    return Starts.AGAIN if parent in (*loops, "Each", "Choose", "Interrupt") else Starts.ONCE


def alike_up_to(built_in: str, children: Children) -> Starts:
    """Return how often a built-in node may start, for ours to behave as it does."""
    if built_in == "IfThenElse" and len(children) == 2 and not is_instant(children[0]):
        return Starts.ONCE  # the library then keeps its first child's failure, and skips the action
    return _ALIKE_UP_TO.get(built_in, Starts.EVERY_TICK)


def _sequence(children: Children, _: Numbers | None = None) -> Node:
    return trees.Sequence(children=children)


def _fallback(children: Children, _: Numbers | None = None) -> Node:
    return trees.Fallback(children=children)


def _never_run(children: Children, has_succeeded: bool) -> Node:
    return (_fallback if has_succeeded else _sequence)((constant(has_succeeded), *children))


def _force_failure(children: Children, _: Numbers | None = None) -> Node:
    return _sequence((*children, constant(False)))


def laps(count: int) -> int:
    """Return a loop's count as our nodes take it."""
    if not -1 <= count <= MAX_TIMES:
        raise InvalidInputError(f"a count is -1, or from 0 to the limit of {MAX_TIMES:,}")
    return trees.FOREVER if count == -1 else count


def _repeat(children: Children, ports: Numbers) -> Node:
    times = laps(ports["num_cycles"])
    return trees.Repeat(times=times, children=children) if times else _never_run(children, True)


def _retry(children: Children, ports: Numbers) -> Node:
    if (times := laps(ports["num_attempts"])) == trees.FOREVER:
        failing = trees.Repeat(times=times, children=(trees.Invert(children=children),))
        return trees.Invert(children=(failing,))
    return trees.Retry(times=times, children=children) if times else _never_run(children, False)


def _seconds(msec: int) -> float:
    if not 0 <= msec < 2**32:
        raise InvalidInputError(f"{msec} is no number of milliseconds")
    return msec / 1000


def _sleep(msec: int) -> Node:
    return trees.Pause(seconds=_seconds(msec)) if msec else constant(True)


def _timeout(children: Children, ports: Numbers) -> Node:
    seconds = _seconds(ports["msec"])
    return trees.Timeout(seconds=seconds, children=children) if seconds else _sequence(children)


def _threshold(ports: Numbers, port: str, children: Children) -> int:
    """Return a number of children. A negative one counts back from all of them."""
    count = ports[port] if ports[port] >= 0 else len(children) + ports[port] + 1
    if not 0 < count <= len(children):
        raise InvalidInputError(f"{port} must come to between 1 and its {len(children)} children")
    return count


def _parallel(children: Children, ports: Numbers) -> Node:
    need = _threshold(ports, "success_count", children)
    spare = _threshold(ports, "failure_count", children) - 1
    tolerate = spare if spare < len(children) - need else None
    return trees.Parallel(need=need, tolerate=tolerate, children=children)


def _parallel_all(children: Children, ports: Numbers) -> Node:
    need = len(children) + 1 - _threshold(ports, "max_failures", children)
    return trees.Parallel(need=need, finish=True, children=children)


def _if_then_else(children: Children, _: Numbers) -> Node:
    return trees.Branch(children=children) if len(children) == 3 else _sequence(children)


def _while_do_else(children: Children, _: Numbers) -> Node:
    if not is_instant(children[0]):
        raise InvalidInputError("its first child can keep running, and only conditions can be here")
    return trees.Branch(reactive=True, children=(*children, constant(False))[:3])


def _try_catch(children: Children, ports: Numbers) -> Node:
    if ports["catch_on_halt"]:
        raise InvalidInputError("catch_on_halt has no counterpart; a `finally` comes closest")
    return _fallback((_sequence(children[:-1]), _force_failure(children[-1:])))


BUILT_INS = {
    "Sequence": BuiltIn(_sequence),
    "AsyncSequence": BuiltIn(_sequence),
    "SequenceWithMemory": BuiltIn(_sequence),
    "SequenceStar": BuiltIn(_sequence),
    "ReactiveSequence": BuiltIn(lambda x, _: trees.Sequence(reactive=True, children=x)),
    "Fallback": BuiltIn(_fallback),
    "AsyncFallback": BuiltIn(_fallback),
    "ReactiveFallback": BuiltIn(lambda x, _: trees.Fallback(reactive=True, children=x)),
    "Parallel": BuiltIn(_parallel, ports={"success_count": -1, "failure_count": 1}),
    "ParallelAll": BuiltIn(_parallel_all, ports={"max_failures": 1}),
    "IfThenElse": BuiltIn(_if_then_else, 2, 3),
    "WhileDoElse": BuiltIn(_while_do_else, 2, 3),
    "TryCatch": BuiltIn(_try_catch, 2, ports={"catch_on_halt": False}),
    "Inverter": BuiltIn(lambda x, _: trees.Invert(children=x), 1, 1),
    "ForceSuccess": BuiltIn(lambda x, _: _fallback((*x, constant(True))), 1, 1),
    "ForceFailure": BuiltIn(_force_failure, 1, 1),
    "Repeat": BuiltIn(_repeat, 1, 1, {"num_cycles": None}),
    "RetryUntilSuccessful": BuiltIn(_retry, 1, 1, {"num_attempts": None}),
    "KeepRunningUntilFailure": BuiltIn(lambda x, _: _repeat(x, {"num_cycles": -1}), 1, 1),
    "RunOnce": BuiltIn(_sequence, 1, 1, {"then_skip": True}),
    "Timeout": BuiltIn(_timeout, 1, 1, {"msec": None}),
    "Delay": BuiltIn(
        lambda x, y: _sequence((_sleep(y["delay_msec"]), *x)), 1, 1, {"delay_msec": None}
    ),
    "Sleep": BuiltIn(lambda _, y: _sleep(y["msec"]), 0, 0, {"msec": None}),
    "AlwaysSuccess": BuiltIn(lambda *_: constant(True), 0, 0),
    "AlwaysFailure": BuiltIn(lambda *_: constant(False), 0, 0),
}
# The library's other nodes, and its words. No skill may stand in for one.
_OTHERS = re.compile(
    r"(Un)?[sS]etBlackboard|Script(Condition)?|WasEntryUpdated|Switch\d|Precondition"
    r"|BehaviorTree|Action|Condition"
)


def is_a_leaf(node: trees.XmlNode, category: str) -> bool:
    """Tell whether a node is one of the user's own actions or conditions, or calls a subtree."""
    is_the_librarys = node.id in BUILT_INS or _OTHERS.fullmatch(node.id)
    return not (node.children or is_the_librarys or category in ("Control", "Decorator"))
