"""Task trees as data."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

from bt_llm.language.conditions import Condition
from bt_llm.language.vocabulary import Parameters

Author = Literal["person", "model", "engine"]


@dataclass(frozen=True, eq=False, kw_only=True)
class Node:
    """Two nodes that read the same are still two steps, so nodes compare by identity."""

    name: str | None = None
    by: Author = "person"
    where: str = ""  # the file and JSON path, for messages
    stand_in: bool = False  # it replaced a failed node, so its goals are not the task's
    mends: bool = False  # it makes a failed guard or check true again, once
    children: tuple[Node, ...] = ()
    condition: Condition | None = None

    def walk(self) -> Iterator[Node]:
        yield self
        for child in self.children:
            yield from child.walk()


@dataclass(frozen=True, eq=False, kw_only=True)
class Do(Node):
    skill: str
    args: Mapping[str, Any]


@dataclass(frozen=True, eq=False, kw_only=True)
class Subtree(Node):
    tree: str
    args: Mapping[str, Any]


@dataclass(frozen=True, eq=False, kw_only=True)
class Conditional(Node):
    condition: Condition = field()  # without the default


class Check(Conditional):
    pass


class Guard(Conditional):
    pass


class Achieve(Conditional):
    @property
    def how(self) -> Node | None:
        return self.children[0] if self.children else None


@dataclass(frozen=True, eq=False, kw_only=True)
class Series(Node):
    reactive: bool = False


class Sequence(Series):
    pass


class Fallback(Series):
    pass


@dataclass(frozen=True, eq=False, kw_only=True)
class Parallel(Node):
    need: int


@dataclass(frozen=True, eq=False, kw_only=True)
class Loop(Node):
    times: int


class Retry(Loop):
    pass


class Repeat(Loop):
    pass


@dataclass(frozen=True, eq=False, kw_only=True)
class Timeout(Node):
    seconds: float


class Invert(Node):
    pass


@dataclass(frozen=True)
class Tree:
    root: Node
    instruction: str | None = None
    params: Parameters = field(default_factory=dict)
    source: str = "the tree"


def keyword(node: Node) -> str:
    """The key that makes a node of this kind in a file."""
    return type(node).__name__.lower()
