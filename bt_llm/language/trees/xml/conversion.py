"""Converting an XML tree to a task tree for one domain, or naming every node that prevents it."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from typing import Any, NamedTuple, Protocol

from bt_llm.errors import InvalidInputError
from bt_llm.language import trees
from bt_llm.language.conditions import Atom, Variable
from bt_llm.language.conditions.vocabulary import Parameters
from bt_llm.language.domains import Domain
from bt_llm.language.names import normalize_name, unknown_name
from bt_llm.language.trees import Node, Tree, XmlNode
from bt_llm.language.trees.xml import Definitions, Port, blackboard, built_ins, exported, leaves
from bt_llm.language.trees.xml.blackboard import Blackboard, ParameterKind, Values, entry_name
from bt_llm.language.trees.xml.built_ins import BUILT_INS, Children, Starts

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
    source = definition.source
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
        if exported.is_exported(xml):
            return self._exported(xml, place)
        children = self._children(xml, place)
        if xml.id in BUILT_INS:
            return self._built_in(xml, children, place)
        if constants := blackboard.constants_set_by(xml):
            for key in constants:
                place.board.entry(key).writers.append(xml.where)
            return replace(built_ins.constant(True), name=xml.id)
        if not built_ins.is_a_leaf(xml, self._definitions.model_of(xml).category):
            raise InvalidInputError(f"{xml.id:.80} has no counterpart")
        return self._leaf(xml, place)

    def _children(self, xml: XmlNode, place: _Place) -> Children:
        """Convert the children. In a sequence, each may read the constants set before it."""
        children: list[Node] = []
        for child in xml.nodes:
            starts = built_ins.starts_of_child(xml.id, children, len(xml.children))
            children.append(self._node(child, place._replace(starts=max(starts, place.starts))))
            if "Sequence" in xml.id and (constants := blackboard.constants_set_by(child)):
                entries = {place.board.entry(key): text for key, text in constants.items()}
                place = place._replace(values={**place.values, **entries})
        return tuple(children)

    def _built_in(self, xml: XmlNode, children: Children, place: _Place) -> Node:
        built_in = BUILT_INS[xml.id]
        _require_children(xml, built_in.least, built_in.most)
        if port := min(xml.ports.keys() - built_in.ports.keys(), default=None):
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
        value: int = self._value(port, text, kind, xml, place)
        if type(value) is not (bool if isinstance(default, bool) else int):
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
            if missing := min(params.keys() - args.keys(), default=None):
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
            # A constant that only the model gives is the skill's own affair.
            is_given = xml.ports.get(port) or entry_name(port, text)
            if model.is_input and text and (param or is_given):
                with self.noting(xml.where):
                    if not param:
                        raise InvalidInputError(
                            f"{xml.id}: {unknown_name('parameter', port, params)}"
                        )
                    if param in args:
                        raise InvalidInputError(f"{xml.id}: two of its ports are {param}")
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

    def _exported(self, xml: XmlNode, place: _Place) -> Node:
        """Return the node for which an export has written this one."""
        kind, count, _ = exported.EXPORTED[xml.id]
        _require_children(xml, count, count)
        fields: dict[str, Any] = {}
        if issubclass(kind, trees.Iteration):
            things = exported.kind_of_loop(xml, place.board, place.values, self._domain)
            variable, board, values = exported.inside_loop(xml, place.board, place.values)
            self.loop_variables.add(variable.name)
            place = place._replace(board=board, values=values)
            fields = {"variable": variable.name, "kind": things}
        text = xml.ports.get("condition") or xml.ports.get("where", "True")
        test = exported.read_condition(text, xml.where, place.board, place.values, self._domain)
        children = self._children(xml, place)
        if issubclass(kind, trees.Iteration):
            return kind(filter=test, template=children[0], **fields)
        if kind is trees.Repeat:
            fields["times"] = built_ins.laps(self._number(xml, "num_cycles", None, place))
        return kind(condition=test, children=children, **fields)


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
