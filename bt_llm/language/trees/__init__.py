"""The data types of a task tree: one class for each kind of node, with its rule.

`tree_file` reads and writes trees, and `linking` binds one to a world. `shorthand` expands the
extra forms that a model may write, and `labels` describes nodes in words. `library` finds the
subtrees, and `xml` reads the trees of BehaviorTree.CPP.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, ClassVar, Literal, cast

from bt_llm.errors import InvalidInputError
from bt_llm.language.conditions import Condition
from bt_llm.language.conditions.vocabulary import Parameters, Vocabulary
from bt_llm.language.files.documents import MAX_DEPTH

MAX_NODES = 10_000

Author = Literal["person", "model", "engine"]
FOREVER: Any = math.inf  # the `times` of an endless repeat


@dataclass(frozen=True, eq=False, kw_only=True)
class Node:
    """The base of all nodes. They compare by identity, since two that read alike are two steps."""

    name: str | None = None
    by: Author = "person"
    where: str = ""  # the file and JSON path, for messages
    is_replacement: bool = False  # it replaced a failed node, so its goals are not the task's
    restores_condition: bool = False  # an achieve that makes a failed check true again, once
    is_search_only: bool = False  # an achieve that only searches for a thing that refutes its goal
    children: tuple[Node, ...] = ()
    condition: Condition | None = None

    def walk(self) -> Iterator[Node]:
        """Yield this node and its descendants, parents first. Templates are left out."""
        yield self
        for child in self.children:
            yield from child.walk()

    def with_swapped(self, old: Node, new: Node) -> Node:
        """Return a copy of this subtree with `new` in place of `old`."""
        if self is old:
            return new
        return replace(self, children=tuple(c.with_swapped(old, new) for c in self.children))


@dataclass(frozen=True, eq=False, kw_only=True)
class Do(Node):
    """Run a skill. Fail without moving unless its precondition is known to be true."""

    skill: str
    args: Mapping[str, Any]


@dataclass(frozen=True, eq=False, kw_only=True)
class Subtree(Node):
    """Run a tree from the library. Linking replaces this node with that tree's root."""

    tree: str
    args: Mapping[str, Any]


@dataclass(frozen=True, eq=False, kw_only=True)
class Conditional(Node):
    """The base of the nodes that always have a condition."""

    condition: Condition = field()  # required, unlike in Node


class Check(Conditional):
    """Succeed if the condition is true. Fail at once if it is false or unknown."""


class Guard(Conditional):
    """Run the child while the condition is true. Otherwise halt the child and fail."""


class Wait(Conditional):
    """Keep running until the condition is true."""


class Interrupt(Conditional):
    """When the condition turns true, halt the first child, run the second, and then resume."""


class Finally(Node):
    """Run the first child, then the second to clean up. End as the first child did."""


class Achieve(Conditional):
    """Succeed if the condition is true. Else run `how`, and succeed only if it then is."""

    @property
    def how(self) -> Node | None:
        """The steps towards the goal, or None if the engine has yet to work them out."""
        return self.children[0] if self.children else None


@dataclass(frozen=True, eq=False, kw_only=True)
class Series(Node):
    """The base of the nodes that run children in order. A reactive one starts over each tick."""

    reactive: bool = False


class Sequence(Series):
    """Run the children in order until one fails. Succeed if none does."""


class Fallback(Series):
    """Run the children in order until one succeeds. Fail if none does."""


@dataclass(frozen=True, eq=False, kw_only=True)
class Parallel(Node):
    """Run all children at once. Succeed when `need` have, and fail when that is out of reach."""

    need: int
    tolerate: int | None = None  # fail sooner: once more children than this have failed
    finish: bool = False  # halt no child, and end only once all have

    @property
    def spare(self) -> int:
        """How many children may fail."""
        spare = len(self.children) - self.need
        return spare if self.tolerate is None else min(spare, self.tolerate)

    def result(self, successes: int, failures: int) -> bool | None:
        """Return whether it has succeeded once so many children have ended, or None to go on."""
        if self.finish and successes + failures < len(self.children):
            return None
        return False if failures > self.spare else successes >= self.need or None


@dataclass(frozen=True, eq=False, kw_only=True)
class Branch(Node):
    """Run the first child as a test, and then the second if that succeeds, or else the third.

    A reactive one tests on every tick. An unknown, or a skill's `error`, takes neither way.
    """

    reactive: bool = False


@dataclass(frozen=True, eq=False, kw_only=True)
class Loop(Node):
    """The base of the nodes that run their child at most `times` times."""

    times: int


class Retry(Loop):
    """Run the child until it succeeds. Fail after `times` attempts."""


class Repeat(Loop):
    """Run the child `times` times, and fail if it fails. A condition is the file's `until`.

    With one, succeed as soon as it is true before an iteration, and fail if `times` run out.
    """


@dataclass(frozen=True, eq=False, kw_only=True)
class Timed(Node):
    """The base of the nodes that have a duration."""

    seconds: Any  # a number; before linking, it may be a Variable


class Timeout(Timed):
    """Run the child. When the time is up, halt it and fail."""


class For(Timeout):
    """Run the child. When the time is up, halt it and succeed."""


class Pause(Timed):
    """Succeed when the time is up. A file spells it {"wait": SECONDS}."""


def _unlinked(thing: str, vocabulary: Vocabulary) -> Node:
    raise NotImplementedError


@dataclass(frozen=True, eq=False, kw_only=True)
class Iteration(Node):
    """The base of the nodes that iterate over the things of a kind that pass a filter.

    It has no children until it runs: each thing gets one that is made from the template.
    """

    variable: str
    kind: str
    filter: Condition
    template: Node
    bind: Callable[[str, Vocabulary], Node] = _unlinked  # makes the child for a thing
    taken: frozenset[str] = frozenset()  # the things that have had their turn


class Each(Iteration):
    """Run the template for each thing in turn, those found meanwhile too. Fail if one run fails."""


class Choose(Iteration):
    """Run the template for one thing after another until a run succeeds. Fail if none does."""


class Invert(Node):
    """Swap the child's success and failure. An unknown, or a skill's `error`, stays a failure."""


@dataclass(frozen=True, eq=False, kw_only=True)
class XmlNode(Node):
    """A node of BehaviorTree.CPP as its file has it. It can be drawn, and is converted to run."""

    id: str  # its registered name, or that of the tree that it calls
    category: str = ""  # Action, Condition, Control, Decorator or SubTree, if the file says
    ports: Mapping[str, str] = field(default_factory=dict)

    @property
    def nodes(self) -> tuple[XmlNode, ...]:
        """Its children."""
        return cast(tuple[XmlNode, ...], self.children)


@dataclass(frozen=True)
class Tree:
    """A task: the root node, with the instruction that it came from, its parameters and rules."""

    root: Node
    instruction: str | None = None
    params: Parameters = field(default_factory=dict)
    source: str = "the tree"
    keep: tuple[Condition, ...] = ()  # rules that no action of the task may break
    schema: str | None = None  # the file's "$schema", for editors
    notes: tuple[str, ...] = ()  # how the person's words, or XML, were taken; no file stores them
    _repr_svg_: ClassVar[Callable[[Tree], str]]  # `bt_llm.public` sets it


class TooLargeError(InvalidInputError):
    """A tree is past the limits on its size."""


def require_small(nodes: int, depth: int, where: str) -> None:
    """Raise once the nodes so far, or the depth of this one, are past the limit."""
    if nodes > MAX_NODES or depth > MAX_DEPTH:
        limit = f"{MAX_NODES:,} nodes or {MAX_DEPTH} levels"
        cause = f"with its subtrees, the tree is over the limit of {limit}"
        raise TooLargeError(f"{where}: {cause}" if where else cause)


def keyword(node: Node) -> str:
    """Return the key that makes a node of this kind in a file, such as "sequence"."""
    return "wait" if isinstance(node, Pause) else type(node).__name__.lower()


def is_reactive(node: Node) -> bool:
    """Return whether a node starts from its first child on every tick."""
    return isinstance(node, Series | Branch) and node.reactive


def is_endless(node: Node) -> bool:
    """Return whether a node is a `repeat: forever`."""
    return isinstance(node, Repeat) and node.times == FOREVER


def awaits_its_condition(node: Node) -> bool:
    """Tell whether the node is a `wait` for a condition, or a `repeat` with `until`."""
    return isinstance(node, Wait | Repeat) and node.condition is not None


def has_unknown_iterations(node: Node) -> bool:
    """Tell whether the number of times that the node runs its child depends on the run."""
    has_until = isinstance(node, Repeat) and node.condition is not None
    return has_until or is_endless(node) or isinstance(node, Iteration)


def never_succeeds(node: Node) -> bool:
    """Tell whether the node can only run until it fails or is halted."""
    if isinstance(node, For) or (isinstance(node, Repeat) and node.condition):
        return False
    if isinstance(node, Sequence):
        return any(map(never_succeeds, node.children))
    is_wrapper = isinstance(node, Guard | Interrupt | Finally | Loop | Timeout)
    return is_endless(node) or (is_wrapper and never_succeeds(node.children[0]))


def has_unreachable_step(root: Node) -> bool:
    """Tell whether some sequence has a step after one that never succeeds."""
    sequences = (node for node in root.walk() if isinstance(node, Sequence))
    return any(never_succeeds(step) for node in sequences for step in node.children[:-1])
