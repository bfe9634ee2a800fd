"""Converting an XML tree to a task tree for one domain, or naming every node that prevents it."""

import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from typing import Any, NamedTuple, Protocol

from bt_llm.errors import InvalidInputError
from bt_llm.language import trees
from bt_llm.language.conditions import Atom, Condition, Kind, Variable, atoms, substitute
from bt_llm.language.conditions.parser import parse_condition
from bt_llm.language.conditions.vocabulary import Parameters
from bt_llm.language.domains import Domain
from bt_llm.language.names import normalize_name, unknown_name
from bt_llm.language.trees import Node, Tree, XmlNode
from bt_llm.language.trees.xml import Definitions, Port, blackboard, built_ins, leaves
from bt_llm.language.trees.xml.blackboard import Blackboard, ParameterKind, Values, entry_name
from bt_llm.language.trees.xml.built_ins import BUILT_INS, OUR_NODES, Children, Starts

_ASSIGNMENT = re.compile(r"\s*(@?\w+)\s*:=\s*(?:'([^';]*)'|(-?\d+(?:\.\d+)?|true|false))\s*")
_GIVES_UP = "a child of this ReactiveFallback is skipped once it has run and failed three times"


class UnconvertibleError(InvalidInputError):
    """Some nodes have no counterpart. `lacks` names each, with its file and line."""

    def __init__(self, name: str, lacks: list[str]) -> None:
        self.lacks = list(dict.fromkeys(lacks))
        super().__init__(f"the tree {name:.80} cannot run here: {'; '.join(self.lacks)}")


class Subtrees(Protocol):
    """The trees in other files."""

    definitions: Definitions  # of those in XML

    @property
    def files(self) -> Mapping[str, object]:
        """Every subtree, by its name."""

    def tree(self, name: str) -> Tree:
        """Return one of them."""


def convert(name: str, definitions: Definitions, domain: Domain, subtrees: Subtrees) -> Tree:
    """Return the XML tree of this ID as a task tree, with the XML subtrees that it calls in it."""
    definitions = definitions.over(subtrees.definitions)
    converter, board = _Converter(definitions, domain, subtrees), Blackboard()
    definition, model = definitions.trees[name], definitions.models.get(name)
    ports = model.ports if model else {}
    for port in ports:
        board.entry(port)
    root = converter.tree(name, _Place(board, {}))
    params = {}
    with converter.noting(definition.root.where):
        for entry, kind in board.parameters().items():
            if entry.variable.name in converter.loop_variables:
                raise InvalidInputError(f"{entry.name} is both a parameter and a loop's variable")
            default = ports.get(entry.name, Port()).default
            if default and not isinstance(kind, str) and not entry_name(entry.name, default):
                kind = {**kind, "default": leaves.value_of(default, kind)}
            params[entry.variable.name] = kind
    if lacks := [*converter.lacks, *board.problems()]:
        raise UnconvertibleError(name, lacks)
    says = definition.description or (model and model.description) or None
    source = definition.root.where.rpartition(":")[0]
    return Tree(root, says, params, source, notes=tuple(dict.fromkeys(converter.notes)))


class _Place(NamedTuple):
    """What the nodes above and before a node tell about it."""

    board: Blackboard
    values: Values
    starts: Starts = Starts.ONCE
    callers: tuple[str, ...] = ()
    depth: int = 0


class _Converter:
    """Converts nodes. It goes on past one that it cannot convert, so as to name them all."""

    def __init__(self, definitions: Definitions, domain: Domain, subtrees: Subtrees) -> None:
        self.lacks: list[str] = []
        self.notes: list[str] = []
        self.loop_variables: set[str] = set()
        self._definitions, self._domain, self._subtrees = definitions, domain, subtrees
        self._names = {
            "skill": domain.skills,
            "predicate": domain.predicates,
            "subtree": {
                leaves.folded(x): x for x in (*subtrees.files, *definitions.trees)
            }.values(),
        }
        self._meanings: dict[tuple[str, str], tuple[str, str]] = {}
        self._count = 0

    @contextmanager
    def noting(self, where: str) -> Iterator[None]:
        """Note an error as one more thing that is lacking."""
        try:
            yield
        except trees.TooLargeError:
            raise
        except InvalidInputError as error:
            self.lacks.append(f"{where}: {error}")

    def tree(self, name: str, place: _Place) -> Node:
        """Return the root of an XML tree."""
        if name in place.callers:
            raise InvalidInputError(f"a subtree calls itself: {' > '.join([*place.callers, name])}")
        self.lacks += self._definitions.trees[name].problems
        place = place._replace(callers=(*place.callers, name))
        return self._node(self._definitions.trees[name].root, place)

    def _node(self, xml: XmlNode, place: _Place) -> Node:
        self._count += 1
        trees.require_small(self._count, place.depth, xml.where)
        scripts = [key for key in xml.ports if key[0] == "_" and key != "_autoremap"]
        self.lacks += (
            f"{xml.where}: {key:.80} has no counterpart" for key in scripts if xml.ports[key]
        )
        xml = replace(xml, ports={k: v for k, v in xml.ports.items() if k not in scripts})
        place = place._replace(depth=place.depth + 1)
        with self.noting(xml.where):
            node = self._counterpart(xml, place)
            return replace(_placed(node, xml.where), name=xml.name or node.name)
        return built_ins.constant(False)

    def _counterpart(self, xml: XmlNode, place: _Place) -> Node:
        if built_ins.is_ours(xml):
            return self._our_node(xml, place)
        children = self._children(xml, place)
        if xml.id in BUILT_INS:
            return self._built_in(xml, children, place)
        if children or (xml.id in built_ins.BLACKBOARD_LEAVES and not self._constants(xml)):
            raise InvalidInputError(f"{xml.id:.80} has no counterpart")
        if constants := self._constants(xml):
            for key in constants:
                place.board.entry(key).writers.append(xml.where)
            return replace(built_ins.constant(True), name=xml.id)
        return self._leaf(xml, place)

    def _children(self, xml: XmlNode, place: _Place) -> Children:
        """Convert the children. In a sequence, each may read the constants set before it."""
        children: list[Node] = []
        for child in xml.nodes:
            starts = built_ins.starts_of_child(xml.id, children, len(xml.children))
            children.append(self._node(child, place._replace(starts=max(starts, place.starts))))
            if "Sequence" in xml.id and (constants := self._constants(child)):
                entries = {place.board.entry(key): text for key, text in constants.items()}
                place = place._replace(values={**place.values, **entries})
        return tuple(children)

    def _constants(self, xml: XmlNode) -> dict[str, str]:
        """Return the entries that a node sets, if it does no more than set them to constants."""
        if xml.id == "SetBlackboard" and xml.ports.keys() == {"output_key", "value"}:
            key, value = xml.ports["output_key"], xml.ports["value"]
            return {} if entry_name("value", value) or entry_name("", key) else {key: value}
        if xml.id == "Script" and xml.ports.keys() == {"code"}:
            found = [_ASSIGNMENT.fullmatch(x) for x in xml.ports["code"].split(";") if x.strip()]
            return {x[1]: x[3] or x[2] for x in found if x} if all(found) else {}
        return {}

    def _built_in(self, xml: XmlNode, children: Children, place: _Place) -> Node:
        built_in = BUILT_INS[xml.id]
        _require_children(xml, built_in.least, built_in.most)
        for port in xml.ports.keys() - built_in.ports.keys():
            raise InvalidInputError(f"{xml.id}: {unknown_name('port', port, built_in.ports)}")
        if place.starts > built_ins.alike_up_to(xml.id, children):
            raise InvalidInputError(
                f"{xml.id} has no counterpart where a node above starts it again"
            )
        if xml.id == "ReactiveFallback" and not all(map(built_ins.is_instant, children[:-1])):
            self.notes.append(f"At {xml.where}, {_GIVES_UP}.")
        numbers = {x: self._number(xml, x, default, place) for x, default in built_in.ports.items()}
        node = built_in.make(children, numbers)
        is_a_combination = node.children != children and xml.id != "WhileDoElse"
        return replace(node, name=xml.id) if is_a_combination else node

    def _number(self, xml: XmlNode, port: str, default: int | None, place: _Place) -> int:
        if not (text := xml.ports.get(port)):
            if default is None:
                raise InvalidInputError(f"{xml.id} needs the port {port}")
            return default
        kind = {"type": "boolean" if isinstance(default, bool) else "integer"}
        if not isinstance(value := self._value(port, text, kind, xml, place), int):
            raise InvalidInputError(f"{xml.id} needs a constant {kind['type']} as {port}")
        return value

    def _leaf(self, xml: XmlNode, place: _Place) -> Node:
        key = xml.id, self._definitions.model_of(xml).category
        if key not in self._meanings:
            self._meanings[key] = leaves.meaning_of(*key, self._names)
        kind, name = self._meanings[key]
        params: Parameters
        if kind == "skill":
            return trees.Do(
                skill=name, args=self._args(xml, self._domain.skills[name].params, place)
            )
        if kind == "predicate":
            params = self._domain.predicates[name].params
            args = self._args(xml, params, place)
            for missing in params.keys() - args.keys():
                raise InvalidInputError(f"{xml.id} needs the port {missing}")
            terms = (normalize_name(x) if isinstance(x, str) else x for x in map(args.get, params))
            return trees.Check(condition=Atom(name, tuple(x for x in terms if x is not None)))
        if name in self._definitions.trees:
            return self._call(xml, name, place)
        params = self._subtrees.tree(name).params
        shared = dict.fromkeys(params if _remaps_all(xml) else (), "{=}")
        ports = {k: v for k, v in {**shared, **xml.ports}.items() if k != "_autoremap"}
        return trees.Subtree(tree=name, args=self._args(replace(xml, ports=ports), params, place))

    def _args(self, xml: XmlNode, params: Parameters, place: _Place) -> dict[str, Any]:
        """Return a leaf's arguments. Groot2 saves a port that is not set as empty text."""
        declared, args = self._definitions.model_of(xml).ports, dict[str, Any]()
        for port in {**xml.ports, **declared}:
            model = declared.get(port, Port())
            param, text = leaves.name_among(port, params), xml.ports.get(port) or model.default
            if model.is_output and (key := entry_name(port, text)):
                place.board.entry(key).writers.append(xml.where)
            if model.is_input and text and (param or text != model.default):
                with self.noting(xml.where):
                    if not param or param in args:
                        raise InvalidInputError(
                            f"{xml.id}: {unknown_name('parameter', port, params.keys() - args)}"
                        )
                    args[param] = self._value(port, text, params[param], xml, place)
        return {param: args[param] for param in params if param in args}

    def _value(self, port: str, text: str, kind: ParameterKind, xml: XmlNode, place: _Place) -> Any:
        value: str | Variable = text
        if key := entry_name(port, text):
            value = blackboard.read(place.board.entry(key), place.values, kind, xml.where)
        return value if isinstance(value, Variable) else leaves.value_of(value, kind)

    def _call(self, xml: XmlNode, name: str, place: _Place) -> Node:
        """Return the root of an XML subtree, on a blackboard with the call's ports remapped."""
        board, values = Blackboard(place.board, shares_all=_remaps_all(xml)), dict(place.values)
        declared = {} if _remaps_all(xml) else self._definitions.model_of(xml).ports
        defaults = {port: model.default for port, model in declared.items() if model.default}
        for port, text in {**defaults, **xml.ports}.items():
            if key := entry_name(port, text):
                board.named[port] = place.board.entry(key)
            elif port != "_autoremap":
                values[entry := board.new_entry(port)] = text
                entry.writers.append(xml.where)
        root = self.tree(name, place._replace(board=board, values=values))
        return replace(root, name=name)

    def _our_node(self, xml: XmlNode, place: _Place) -> Node:
        """Return the node for which an export has written this one."""
        kind, least, most, _ = OUR_NODES[xml.id]
        _require_children(xml, least, most)
        if not issubclass(kind, trees.Iteration):
            condition = self._condition(xml.ports["condition"], xml, place)
            more: dict[str, Any] = {"condition": condition, "children": self._children(xml, place)}
            if kind is trees.Repeat:
                more["times"] = built_ins.laps(self._number(xml, "num_cycles", None, place))
            return kind(**more)
        board = Blackboard(place.board, shares_all=True)
        board.named |= place.board.named
        entry = board.new_entry(xml.ports["variable"])
        entry.writers.append(xml.where)
        variable = entry.variable
        while variable in place.values.values():  # that of a loop around the call
            variable = Variable(f"{variable.name}_")
        self.loop_variables.add(variable.name)
        things = place.values.get(place.board.named.get(xml.ports["kind"], entry))
        place = place._replace(board=board, values={**place.values, entry: variable})
        return kind(
            variable=variable.name,
            kind=str(things) if self._is_kind(xml.ports["kind"], things) else xml.ports["kind"],
            filter=self._condition(xml.ports.get("where", "True"), xml, place),
            template=self._children(xml, place)[0],
        )

    def _is_kind(self, name: str, value: object) -> bool:
        """Tell whether a name stands for a kind of thing, as one that is itself a type cannot."""
        return isinstance(value, str) and name not in self._domain.types

    def _condition(self, text: str, xml: XmlNode, place: _Place) -> Condition:
        """Return one of our conditions, in which a bare name may be a declared entry."""
        names = place.board.named.keys() & re.findall(r"\w+", text)
        condition, values = parse_condition(text, names), dict[str, Any]()
        kinds: dict[Variable | str, ParameterKind] = {}
        for atom in atoms(condition):
            name, domain = atom.predicate, self._domain
            declared = domain.predicates.get(name) or domain.quantities.get(name)
            kinds |= zip(atom.args, declared.params.values() if declared else (), strict=False)
        for name in sorted(names):
            if substitute(condition, {name: Kind("")}) == condition:
                continue
            kind = kinds.get(Variable(name), {"type": "number"})
            value = blackboard.read(place.board.named[name], place.values, kind, xml.where)
            if (
                isinstance(value, Variable)
                and value.name != name
                and f"for {value.name} in" in text
            ):
                raise InvalidInputError(
                    f"{value.name} is both an entry and a variable of the condition"
                )
            if isinstance(value, str):
                value = value if isinstance(kind, str) else leaves.value_of(value, {})
            values[name] = Kind(value) if self._is_kind(name, value) else value
        return substitute(condition, values)


def _remaps_all(xml: XmlNode) -> bool:
    return bool(leaves.value_of(xml.ports.get("_autoremap") or "false", {"type": "boolean"}))


def _require_children(xml: XmlNode, least: int, most: int) -> None:
    if not least <= len(xml.children) <= most:
        raise InvalidInputError(f"{xml.id} cannot have {len(xml.children)} children")


def _placed(node: Node, where: str) -> Node:
    """Give a line to the nodes that have none yet."""
    if node.where:
        return node
    return replace(node, where=where, children=tuple(_placed(x, where) for x in node.children))
