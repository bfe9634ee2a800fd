"""What a port's `{entry}` stands for, worked out before the run, as the engine has no blackboard.

An entry is a constant that a call or a step has set, a loop's variable, or a parameter of the task.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

from bt_llm.errors import InvalidInputError
from bt_llm.language.conditions import Variable
from bt_llm.language.names import identifier, is_plain
from bt_llm.language.trees import XmlNode

_ASSIGNMENT = re.compile(r"\s*(@?\w+)\s*:=\s*(?:'([^';]*)'|(-?\d+(?:\.\d+)?|true|false))\s*")

ParameterKind = str | Mapping[str, Any]  # a type of thing, or a JSON Schema


@dataclass(eq=False)
class Entry:
    """One entry, under whichever names the subtrees know it."""

    name: str
    is_of_the_task: bool  # so whoever starts the tree can set it
    writers: list[str] = field(default_factory=list)  # their places in the file
    readers: list[tuple[str, bool]] = field(default_factory=list)  # and whether it was a constant
    kinds: list[ParameterKind] = field(default_factory=list)  # that its readers want

    @property
    def variable(self) -> Variable:
        """The parameter that stands for it."""
        return Variable(self.name if is_plain(self.name) else identifier(self.name))


Values = Mapping[Entry, str | Variable]  # what is sure to be set at some point of the tree


def entry_name(port: str, text: str) -> str | None:
    """Return the name of the entry that a port's text refers to, or None for a constant."""
    text = text.strip()
    if text in ("{=}", "="):
        return port
    return text[1:-1].strip() if len(text) > 2 and text[0] + text[-1] == "{}" else None


class Blackboard:
    """The entries of one call of a tree."""

    def __init__(self, parent: Blackboard | None = None, *, shares_all: bool = False) -> None:
        self.named: dict[str, Entry] = {}
        self._parent, self._shares_all = parent, shares_all
        self._root: Blackboard = parent._root if parent else self
        self._all: list[Entry] = parent._all if parent else []

    def entry(self, name: str) -> Entry:
        """Return the entry that a name stands for here."""
        if name.startswith("@"):
            return self._root.entry(name.lstrip("@"))
        if name in self.named:
            return self.named[name]
        if self._parent and self._shares_all and not name.startswith("_"):
            return self._parent.entry(name)
        return self.new_entry(name)

    def new_entry(self, name: str) -> Entry:
        """Make an entry that only this call has."""
        entry = self.named[name] = Entry(name, self._parent is None)
        self._all.append(entry)
        return entry

    def problems(self) -> Iterator[str]:
        """Yield each read, in any call, whose value only a run could tell."""
        for entry in self._all:
            for where, is_constant in entry.readers:
                if len(entry.writers) > is_constant:
                    cause = f"is set during the run, at {entry.writers[-1]}"
                    yield f"{where}: {{{entry.name:.80}}} {cause}, and there is no blackboard"
                elif not (is_constant or entry.is_of_the_task):
                    yield f"{where}: nothing sets {{{entry.name:.80}}} in this subtree"

    def parameters(self) -> dict[Entry, ParameterKind]:
        """Return the entries that the task must be given. A type says more than a schema."""
        used = [entry for entry in self._root.named.values() if entry.kinds]
        if len({entry.variable for entry in used}) < len(used):
            raise InvalidInputError("two entries differ only in what a name here cannot hold")
        return {x: min(x.kinds, key=lambda kind: not isinstance(kind, str)) for x in used}


def read(entry: Entry, values: Values, kind: ParameterKind | None, where: str) -> str | Variable:
    """Note a read of an entry. Return its constant, or the variable that stands for it."""
    entry.readers.append((where, entry in values))
    if entry in values:
        return values[entry]
    if kind is not None:
        entry.kinds.append(kind)
    return entry.variable


def constants_set_by(node: XmlNode) -> dict[str, str]:
    """Return the entries that a node sets, if it does no more than set them to constants."""
    if node.id == "SetBlackboard" and node.ports.keys() == {"output_key", "value"}:
        key, value = node.ports["output_key"], node.ports["value"]
        return {} if entry_name("value", value) or entry_name("", key) else {key: value}
    if node.id == "Script" and node.ports.keys() == {"code"}:
        found = [_ASSIGNMENT.fullmatch(x) for x in node.ports["code"].split(";") if x.strip()]
        return {x[1]: x[3] or x[2] for x in found if x} if all(found) else {}
    return {}
