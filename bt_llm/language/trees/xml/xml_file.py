"""Reading an XML file as it is written: its trees, its includes and its TreeNodesModel."""

import os
from dataclasses import replace
from itertools import count
from pathlib import Path

from bt_llm.errors import InvalidInputError
from bt_llm.language.files.documents import MAX_BYTES, MAX_DEPTH, FilePath, read_text
from bt_llm.language.names import normalize_name, unknown_name
from bt_llm.language.trees import XmlNode, require_small
from bt_llm.language.trees.xml import Definition, Definitions, NodeModel, Port, XmlTree
from bt_llm.language.trees.xml.markup import Element, parse_xml

_CATEGORIES = ("Action", "Condition", "Control", "Decorator", "SubTree")
_DIRECTIONS = {
    "input_port": (True, False),
    "output_port": (False, True),
    "inout_port": (True, True),
    "bidirectional_port": (True, True),
}
_NOT_PORTS = ("ID", "name", "_description", "_uid", "_fullpath")


class NotATreeFileError(InvalidInputError):
    """The file is XML of another kind, such as a package.xml."""


def load_xml(path: FilePath) -> XmlTree:
    """Read a file with all that it includes."""
    reader = XmlReader()
    return reader.tree(reader.add_file(path))


def read_xml(text: str, source: str) -> XmlTree:
    """Read text that came from elsewhere, and so may include none of this machine's files."""
    reader = XmlReader()
    return reader.tree(reader.add_text(text, source, folder=None))


class XmlReader:
    """Gathers the definitions of some files, each once."""

    def __init__(self) -> None:
        self.definitions = Definitions()
        self.problems: list[str] = []  # which keep every tree from running
        self._files: dict[str, Element | None] = {}  # None while it is being read
        self._size = 0

    def add_file(self, path: FilePath) -> Element:
        """Read a file, and return its root element."""
        key = os.path.realpath(path)
        if root := self._files.get(key):
            return root
        if list(self._files.values()).count(None) >= MAX_DEPTH:
            raise InvalidInputError(f"{path}: includes nest deeper than the limit of {MAX_DEPTH}")
        self._files[key] = None
        root = self._files[key] = self.add_text(read_text(path), os.fspath(path), Path(path).parent)
        return root

    def add_text(self, text: str, source: str, folder: Path | None) -> Element:
        """Read a file's text, whose includes start from `folder`, and return its root element."""
        self._size += len(text)
        if self._size > MAX_BYTES:
            raise InvalidInputError(
                f"{source}: the files are over the limit of {MAX_BYTES:,} bytes"
            )
        root = parse_xml(text, source)
        if root.tag != "root":
            raise NotATreeFileError(
                f"{root.where}: a tree starts with <root>, not <{root.tag:.80}>"
            )
        for element in root.children:
            if element.tag == "include":
                self._include(element, folder)
            elif element.tag == "BehaviorTree":
                self._add_tree(element, source, root.attributes.get("BTCPP_format"))
            elif element.tag == "TreeNodesModel":
                self.definitions.models |= map(_model, element.children)
        return root

    def tree(self, root: Element) -> XmlTree:
        """Return what has been read, as the tree of the file that has this root."""
        source, trees = root.where.rpartition(":")[0], self.definitions.trees
        if not trees:
            raise InvalidInputError(
                "; ".join([f"{source}: it has no <BehaviorTree>", *self.problems])
            )
        main = normalize_name(root.attributes.get("main_tree_to_execute", "")) or None
        if main and main not in trees:
            self.problems.append(f"{root.where}: {unknown_name('tree', main, trees)}")
        called = {call.id for each in trees.values() for call in _calls(each.root)}
        tops = [name for name in trees if name == main or name not in called] or list(trees)
        main = main or (tops[0] if len(tops) == 1 else None)
        numbers = count(1)
        calls = (XmlNode(id=name, category="SubTree", where=source) for name in tops)
        drawn = [self._drawn(call, (), numbers, -1) for call in calls]
        top = drawn[0].children[0] if len(drawn) == 1 else XmlNode(id="root", children=tuple(drawn))
        says = trees[main].description if main in trees else ""
        return XmlTree(top, says or None, source=source, definitions=self.finished(), main=main)

    def finished(self) -> Definitions:
        """Return the definitions, each tree with the problems of the files."""
        trees = self.definitions.trees.items()
        marked = {name: x._replace(problems=(*self.problems, *x.problems)) for name, x in trees}
        return Definitions(marked, self.definitions.models)

    def _drawn(
        self, node: XmlNode, callers: tuple[str, ...], numbers: "count[int]", depth: int
    ) -> XmlNode:
        """Return a node with its model's category, and with each subtree below its call."""
        require_small(next(numbers), depth, node.where)
        children = node.nodes
        if node.category == "SubTree" and node.id in self.definitions.trees:
            children = () if node.id in callers else (self.definitions.trees[node.id].root,)
            callers = (*callers, node.id)
        drawn = tuple(self._drawn(child, callers, numbers, depth + 1) for child in children)
        return replace(node, category=self.definitions.model_of(node).category, children=drawn)

    def _include(self, element: Element, folder: Path | None) -> None:
        """Read an included file. Without it, the rest can still be drawn."""
        name, package = element.attributes.get("path", ""), element.attributes.get("ros_pkg")
        if folder is None:
            cause = "an uploaded file cannot include another; start the page with --tree"
        elif package and not os.path.isabs(name) and not (folder := _share_folder(package)):
            cause = f"there is no ROS package {package!r:.80}; source its workspace"
        elif not os.path.isfile(path := folder / name):
            cause = f"there is no file {str(path)!r:.300}"
        elif self._files.get(os.path.realpath(path), ...) is None:
            cause = f"{name!r:.80} includes itself"
        else:
            self.add_file(path)
            return
        self.problems.append(f"{element.where}: {cause}")

    def _add_tree(self, element: Element, source: str, version: str | None) -> None:
        name = normalize_name(element.attributes.get("ID") or Path(source).stem)
        nodes, problems = tuple(map(_node, element.children)), []
        if len(nodes) != 1:
            problems.append(
                f"{element.where}: a BehaviorTree needs one child, and has {len(nodes)}"
            )
        root = (
            nodes[0]
            if len(nodes) == 1
            else XmlNode(id=element.tag, where=element.where, children=nodes)
        )
        # In version 3, a SubTree's bare port names an entry, and in 4 it is a constant.
        is_unclear = version is None and any(call.ports for call in _calls(root))
        if is_unclear or version not in (None, "4"):
            problems.append(
                f'{element.where}: only format 4 can run; its <root> has BTCPP_format="4"'
            )
        if other := self.definitions.trees.get(name):
            problems.append(f"{element.where}: {other.root.where} is a tree {name:.80} too")
        description = element.attributes.get("_description", "").strip()
        self.definitions.trees[name] = Definition(root, description, source, tuple(problems))


def _node(element: Element) -> XmlNode:
    attributes, is_explicit = element.attributes, element.tag in _CATEGORIES
    name = attributes.get("name") or None
    id_ = normalize_name(attributes.get("ID", element.tag)) if is_explicit else element.tag
    return XmlNode(
        id=id_,
        category=element.tag if is_explicit else "",
        ports={key: value for key, value in attributes.items() if key not in _NOT_PORTS},
        name=None if name == id_ else name,
        where=element.where,
        children=tuple(map(_node, element.children)),
    )


def _calls(root: XmlNode) -> list[XmlNode]:
    return [x for x in root.walk() if isinstance(x, XmlNode) and x.category == "SubTree"]


def _model(element: Element) -> tuple[str, NodeModel]:
    ports, description = {}, element.attributes.get("description", "")
    for child in element.children:
        if child.tag in _DIRECTIONS:
            name, kind, default = (child.attributes.get(x, "") for x in ("name", "type", "default"))
            ports[name] = Port(*_DIRECTIONS[child.tag], kind, default, " ".join(child.text.split()))
        elif child.tag == "description":
            description = child.text
    name = normalize_name(element.attributes.get("ID", ""))
    return name, NodeModel(element.tag, ports, " ".join(description.split()))


def _share_folder(package: str) -> Path | None:
    prefixes = filter(None, os.environ.get("AMENT_PREFIX_PATH", "").split(os.pathsep))
    return next(filter(os.path.isdir, (Path(x, "share", package) for x in prefixes)), None)
