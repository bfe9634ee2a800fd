"""The subtrees that a tree can call: the shipped ones, and those in a user's folders."""

from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from bt_llm.errors import InvalidInputError
from bt_llm.language.domains import Domain
from bt_llm.language.files.documents import SUFFIXES
from bt_llm.language.files.schemas import shipped_folder
from bt_llm.language.names import identifier, normalize_name, short_list, spoken, unknown_name
from bt_llm.language.trees import Tree, xml
from bt_llm.language.trees.tree_file import load_tree
from bt_llm.language.trees.xml.conversion import convert
from bt_llm.language.trees.xml.xml_file import NotATreeFileError, XmlReader


class Library:
    """The trees that a `subtree` node can call. A user's trees hide shipped ones.

    A JSON or YAML tree goes by its file's name, and an XML tree by its ID in lower case, as in
    move_home. Only a library with a domain can make a task tree of XML.
    """

    def __init__(self, folders: Iterable[Path] = (), domain: Domain | None = None) -> None:
        self.files: dict[str, Path] = {}
        self.definitions = xml.Definitions()
        self._domain = domain
        self._ids: dict[str, str] = {}  # of those that are XML
        self._errors: dict[str, str] = {}  # of XML files that cannot be read, by their names
        self._loaded: dict[str, Tree] = {}
        for folder in (shipped_folder("trees"), *folders):
            if not folder.is_dir():
                raise InvalidInputError(f"{folder}: there is no such folder of trees")
            files = [file for file in sorted(folder.iterdir()) if file.name[0] != "."]
            self._add_xml(file for file in files if xml.has_xml_suffix(file) and file.is_file())
            for file in files:
                if file.suffix.lower() in SUFFIXES:
                    self._add(normalize_name(file.stem), file)

    def tree(self, name: str) -> Tree:
        """Return the subtree of this name, which is loaded on first use."""
        if name not in self.files:
            broken = "".join(f"; {error}" for error in self._errors.values())
            raise InvalidInputError(unknown_name("subtree", name, self.files) + broken)
        if name in self._errors:
            raise InvalidInputError(self._errors[name])
        if name not in self._loaded and name in self._ids:
            tree = self._convert(self._ids[name], self.definitions)
            self._loaded[name] = replace(tree, instruction=tree.instruction or spoken(name))
        elif name not in self._loaded:
            self._loaded[name] = load_tree(self.files[name])
        return self._loaded[name]

    def converted(self, tree: Tree) -> Tree:
        """Return a tree that was read from XML as a task tree, and any other as it is."""
        if not isinstance(tree, xml.XmlTree):
            return tree
        if tree.main not in tree.definitions.trees:
            raise InvalidInputError(
                f"{tree.source}: set main_tree_to_execute in <root> to one of its trees: "
                f"{short_list(tree.definitions.trees)}"
            )
        return self._convert(tree.main, tree.definitions)

    def _convert(self, id_: str, definitions: xml.Definitions) -> Tree:
        if not self._domain:
            raise InvalidInputError(f"the XML tree {id_:.80} needs a domain; use bt-llm import")
        return convert(id_, definitions, self._domain, self)

    def _add(self, name: str, file: Path) -> None:
        self.files[name] = file
        self._errors.pop(name, None)
        if id_ := self._ids.pop(name, None):
            self.definitions.trees.pop(id_, None)

    def _add_xml(self, files: Iterable[Path]) -> None:
        """Add the trees of one folder's XML files. A broken file spoils no other."""
        origins: dict[str, str] = {}
        for file in files:
            try:
                (reader := XmlReader()).add_file(file)
            except NotATreeFileError:
                continue
            except InvalidInputError as error:
                if (name := identifier(file.stem)) not in self.files:
                    self.files[name], self._errors[name] = file, str(error)
                continue
            found = reader.finished()
            self.definitions.models |= found.models
            for id_, tree in found.trees.items():
                name, origin = identifier(id_), str(Path(tree.source).resolve())
                if origins.setdefault(name, origin) != origin:
                    twin = f"{tree.root.where}: {origins[name]} has a tree {id_:.80} too"
                    tree = tree._replace(problems=(*tree.problems, twin))
                    origins[name] = "another file"
                self._add(name, Path(tree.source))
                self._ids[name], self.definitions.trees[id_] = id_, tree
