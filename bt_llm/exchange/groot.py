"""Exporting a tree as BehaviorTree.CPP 4 XML, with the TreeNodesModel that Groot2 needs."""

import itertools
import json
import math
import re
from collections.abc import Mapping
from typing import Any
from xml.etree.ElementTree import Comment, Element, SubElement, indent, tostring

from bt_llm.errors import InvalidInputError
from bt_llm.exchange.text import printable
from bt_llm.language import trees
from bt_llm.language.conditions import Condition, Constant, Variable
from bt_llm.language.files.documents import prefix_errors
from bt_llm.language.trees import Node, Tree
from bt_llm.language.trees.library import Library

_MAIN = "MainTree"
# What BehaviorTree.CPP keeps for itself, up to 4.10, and the nodes that an export adds.
_RESERVED = frozenset(
    """name ID root Root BehaviorTree Action Condition Control Decorator SubTree AlwaysFailure
    AlwaysSuccess AsyncFallback AsyncSequence Delay Fallback ForceFailure ForceSuccess IfThenElse
    Inverter KeepRunningUntilFailure LoopBool LoopDouble LoopInt LoopString Parallel ParallelAll
    Precondition ReactiveFallback ReactiveSequence Repeat RetryUntilSuccessful RunOnce Script
    ScriptCondition Sequence SequenceStar SequenceWithMemory SetBlackboard SkipUnlessUpdated Sleep
    Switch2 Switch3 Switch4 Switch5 Switch6 Timeout TryCatch UnsetBlackboard WaitValueUpdate
    WasEntryUpdated WhileDoElse
    MainTree Achieve Check Choose Each Interrupt RepeatUntil WaitUntil""".split()  # noqa: SIM905
)
_CAVEATS = {
    "unknown": "check, guard, achieve: register the condition Check. XML has no unknown, so under "
    "an Inverter a lack of knowledge is a success, and in a test it takes the `else`.",
    "achieve": "achieve without how: register the action Achieve, or export a tree that "
    "`bt-llm plan` has expanded.",
    "wait": "wait: register the action WaitUntil.",
    "interrupt": "interrupt: register the control Interrupt. Its second child is the handler.",
    "each": "each: register the decorator Each, which sets its variable on the blackboard.",
    "choose": "choose: register the decorator Choose, which sets its variable on the blackboard.",
    "until": "repeat with until: register the decorator RepeatUntil.",
    "finally": "finally: the clean-up does not run when a node above halts it.",
    "reactive": "reactive: a child that keeps failing is tried without limit, and an action may "
    "start before the one that it pre-empts has stopped.",
    "parallel": "parallel: nothing keeps two actions from using one resource.",
    "keep": "keep: nothing enforces the tree's rules.",
    "params": "params: they are blackboard entries in arguments, and bare names in conditions. "
    "The main tree's have no defaults.",
    "durations": "params: a number of seconds is read from the entry NAME_msec, in milliseconds.",
    "braces": "args: text in braces is read as a blackboard entry.",
    "renamed": "do, subtree: a reserved name or a forbidden character has been changed.",
}


def as_xml(tree: Tree, library: Library) -> tuple[str, dict[str, str]]:
    """Return the XML and its caveats: what it cannot express, and the nodes to register."""
    if isinstance(tree.root, trees.XmlNode):
        raise InvalidInputError(f"{tree.source} is XML already")
    export = _Exporter(library)
    export.add_tree(_MAIN, tree, {})
    if tree.params:  # so that an import can tell them from things in a condition
        export.models["SubTree", _MAIN] = dict.fromkeys(tree.params)
    caveats = {key: text for key, text in _CAVEATS.items() if key in export.caveats}
    root = Element("root", BTCPP_format="4", main_tree_to_execute=_MAIN)
    root.extend([*(Comment(f" {text} ") for text in caveats.values()), *export.trees.values()])
    models = SubElement(root, "TreeNodesModel")
    for (tag, name), ports in export.models.items():
        SubElement(models, tag, ID=name).extend([Element("input_port", name=x) for x in ports])
    indent(root)
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{tostring(root, "unicode")}\n', caveats


class _Exporter:
    """Converts a tree and its subtrees, collecting the ports of custom nodes and the caveats."""

    def __init__(self, library: Library) -> None:
        self.trees: dict[str, Element] = {}
        self.models: dict[tuple[str, str], dict[str, None]] = {}
        self.caveats: set[str] = set()
        self._library = library
        self._durations: dict[str, dict[str, None]] = {}  # by subtree
        self._msecs: Mapping[str, int] = {}  # the known durations of the tree that is being added

    def add_tree(self, name: str, tree: Tree, msecs: Mapping[str, int]) -> None:
        self._warn("keep", bool(tree.keep))
        self._warn("params", bool(tree.params))
        self.trees[name] = Element("BehaviorTree", ID=name)
        of_the_caller, self._msecs = self._msecs, msecs
        self.trees[name].append(self._node(tree.root))
        self._msecs = of_the_caller
        _number_namesakes(self.trees[name])

    def _warn(self, caveat: str, applies: bool = True) -> None:
        if applies:
            self.caveats.add(caveat)

    def _node(self, node: Node) -> Element:
        element = self._element(node, [self._node(child) for child in node.children])
        if node.name:
            element.set("name", printable(node.name))
        return element

    def _element(self, node: Node, children: list[Element]) -> Element:
        match node:
            case trees.Do():
                return self._custom("Action", self._name(node.skill), node.args)
            case trees.Subtree():
                return self._subtree(node)
            case trees.Check() | trees.Guard() | trees.Achieve() | trees.Wait() | trees.Interrupt():
                return self._conditional(node, children)
            case trees.Series():
                self._warn("reactive", node.reactive)
                tag = type(node).__name__
                return _xml(f"Reactive{tag}" if node.reactive else tag, children)
            case trees.Parallel():
                self._warn("parallel")
                if node.finish:
                    return _xml("ParallelAll", children, max_failures=node.spare + 1)
                return _parallel(children, node.need, node.spare + 1)
            case trees.Branch():
                self._warn("reactive", node.reactive)
                return _xml("WhileDoElse" if node.reactive else "IfThenElse", children)
            case trees.Retry():
                return _xml("RetryUntilSuccessful", children, num_attempts=node.times)
            case trees.Repeat():
                laps = -1 if trees.is_endless(node) else node.times
                if not node.condition:
                    return _xml("Repeat", children, num_cycles=laps)
                self._warn("until")
                ports = {"num_cycles": laps, "condition": node.condition}
                return self._custom("Decorator", "RepeatUntil", ports, children)
            case trees.Timeout() | trees.Pause():
                return self._timed(node, children)
            case trees.Iteration():
                self._warn(trees.keyword(node))
                ports = {"variable": node.variable, "kind": node.kind, "where": node.filter}
                ports = {key: value for key, value in ports.items() if value != Constant(True)}
                child = self._node(node.template)
                return self._custom("Decorator", type(node).__name__, ports, [child])
            case trees.Finally():
                self._warn("finally")
                child, clean_up = children
                succeeding = _xml("Sequence", [child, _xml("ForceSuccess", [clean_up])])
                failing = _xml("ForceFailure", [self._node(node.children[1])])
                return _xml("Fallback", [succeeding, failing])
            case trees.Invert():
                return _xml("Inverter", children)
        raise NotImplementedError(f"no XML is defined for {trees.keyword(node)}")

    def _conditional(self, node: trees.Conditional, children: list[Element]) -> Element:
        ports, word = {"condition": node.condition}, trees.keyword(node)
        if word in ("wait", "interrupt") or (word == "achieve" and not children):
            self._warn(word)
            name = "WaitUntil" if word == "wait" else word.title()
            return self._custom("Control" if children else "Action", name, ports, children)
        self._warn("unknown")
        before, after = (self._custom("Condition", "Check", ports) for _ in range(2))
        if isinstance(node, trees.Guard):
            return _xml("ReactiveSequence", [before, *children])
        if isinstance(node, trees.Achieve):
            return _xml("Fallback", [before, _xml("Sequence", [*children, after])])
        return before

    def _timed(self, node: trees.Timed, children: list[Element]) -> Element:
        msec = self._value(self._milliseconds(node.seconds))
        if isinstance(node, trees.For):
            return _parallel([*children, _xml("Sleep", [], msec=msec)], 1, 1)
        return _xml("Timeout" if children else "Sleep", children, msec=msec)

    def _milliseconds(self, seconds: Any) -> Variable | int:
        """Return a duration as the library's ports take it, or the entry that must hold it."""
        if isinstance(seconds, Variable):
            self._warn("durations", seconds.name not in self._msecs)
            return self._msecs.get(seconds.name, Variable(f"{seconds.name}_msec"))
        if isinstance(seconds, bool) or not isinstance(seconds, int | float) or seconds < 0:
            raise InvalidInputError(f"{seconds!r} is not a number of seconds")
        return math.ceil(round(seconds * 1000, 6))

    def _subtree(self, node: trees.Subtree) -> Element:
        """Return a call of a subtree, or of a copy that has the call's durations written in.

        A constant cannot be passed to a port for milliseconds: up to 4.8 it is text, which no
        script multiplies, and in 4.10 it is a number of another type than the port's.
        """
        with prefix_errors(node.where):
            tree = self._library.tree(node.tree)
            typed = ((key, kind) for key, kind in tree.params.items() if isinstance(kind, Mapping))
            args = {key: kind["default"] for key, kind in typed if "default" in kind}
            args.update(node.args)
            msecs: dict[str, int] = {}
            for key in [key for key in self._durations_of(node.tree) if key in args]:
                if isinstance(msec := self._milliseconds(args[key]), int):
                    msecs[key] = msec
                elif args.setdefault(f"{key}_msec", msec) is not msec:
                    raise InvalidInputError(f"in XML, the name {key}_msec is needed for {key}")
        suffix = "".join(f"_{key}_{msec}ms" for key, msec in msecs.items())
        if (name := self._name(f"{node.tree}_tree{suffix}")) not in self.trees:
            self.add_tree(name, tree, msecs)
        return self._custom("SubTree", name, args)

    def _durations_of(self, subtree: str) -> dict[str, None]:
        """Return the parameters of a subtree that are numbers of seconds, in it or further down."""
        if subtree not in self._durations:
            found = self._durations[subtree] = {}
            nodes = [self._library.tree(subtree).root]
            for node in nodes:
                nodes += [node.template] if isinstance(node, trees.Iteration) else node.children
                values = [node.seconds] if isinstance(node, trees.Timed) else []
                if isinstance(node, trees.Subtree):
                    values = [node.args.get(key) for key in self._durations_of(node.tree)]
                found.update({x.name: None for x in values if isinstance(x, Variable)})
        return self._durations[subtree]

    def _custom(
        self, tag: str, name: str, args: Mapping[str, Any], children: list[Element] | None = None
    ) -> Element:
        """Return the element for a node that is not built in, and record its ports."""
        ports = {self._name(key): self._value(value) for key, value in args.items()}
        if len(ports) < len(args):
            raise InvalidInputError(f"two arguments of {name} would have one name in XML")
        self.models.setdefault((tag, name), {}).update(dict.fromkeys(ports))
        return _xml(tag, children or [], ID=name, **ports)

    def _name(self, name: str) -> str:
        """Return a name that BehaviorTree.CPP accepts for a node or a port."""
        allowed = re.sub(r"[^A-Za-z0-9_]", lambda mark: f"_{ord(mark[0]):x}", name)
        if allowed in _RESERVED or not allowed[0].isalpha():
            allowed = f"x_{allowed}"
        self._warn("renamed", allowed != name)
        return allowed

    def _value(self, value: Any) -> str:
        if isinstance(value, Variable):
            return f"{{{self._name(value.name)}}}"
        text = str(value) if isinstance(value, str | Condition) else json.dumps(value)
        self._warn("braces", text.strip().startswith("{"))
        allowed = re.sub(r"[^\t\n\r]+", lambda part: printable(part[0]), text)
        self._warn("renamed", allowed != text)
        return allowed


def _xml(tag: str, children: list[Element], /, **ports: object) -> Element:
    element = Element(tag, {name: str(value) for name, value in ports.items()})
    element.extend(children)
    if tag == "ReactiveSequence":
        # From 4.7 on, the library looks up this node's children by their tags alone.
        for child in children:
            if child.tag != "SubTree":
                child.tag = child.attrib.pop("ID", child.tag)
    return element


def _number_namesakes(tree: Element) -> None:
    """Give each named SubTree in a tree a name of its own, which the library demands."""
    taken: set[str] = set()
    for call in tree.iterfind(".//SubTree[@name]"):
        name = call.attrib["name"]
        numbered = (f"{name} ({number})" for number in itertools.count(2))
        call.set("name", next(x for x in itertools.chain([name], numbered) if x not in taken))
        taken.add(call.attrib["name"])


def _parallel(children: list[Element], successes: int, failures: int) -> Element:
    return _xml("Parallel", children, success_count=successes, failure_count=failures)
