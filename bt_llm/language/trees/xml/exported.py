"""Reading back the nodes that an export writes for ours, whose ports hold our conditions."""

import re
from typing import Any, NamedTuple

from bt_llm.errors import InvalidInputError
from bt_llm.language import trees
from bt_llm.language.conditions import Condition, Kind, Variable, atoms, substitute
from bt_llm.language.conditions.parser import parse_condition
from bt_llm.language.domains import Domain
from bt_llm.language.trees import Node, XmlNode
from bt_llm.language.trees.xml import blackboard, leaves
from bt_llm.language.trees.xml.blackboard import Blackboard, ParameterKind, Values


class Exported(NamedTuple):
    """One such node."""

    kind: type[Node]
    children: int
    ports: frozenset[str] = frozenset({"condition"})


EXPORTED = {
    "Check": Exported(trees.Check, 0),
    "Achieve": Exported(trees.Achieve, 0),
    "WaitUntil": Exported(trees.Wait, 0),
    "Interrupt": Exported(trees.Interrupt, 2),
    "RepeatUntil": Exported(trees.Repeat, 1, frozenset({"condition", "num_cycles"})),
    "Each": Exported(trees.Each, 1, frozenset({"variable", "kind"})),
    "Choose": Exported(trees.Choose, 1, frozenset({"variable", "kind"})),
}


def is_exported(node: XmlNode) -> bool:
    """Tell whether an export has written the node for one of ours."""
    return node.id in EXPORTED and node.ports.keys() - {"where"} == EXPORTED[node.id].ports


def inside_loop(
    xml: XmlNode, board: Blackboard, values: Values
) -> tuple[Variable, Blackboard, Values]:
    """Return the variable of an Each or a Choose, with the entries that its child has."""
    inner = Blackboard(board, shares_all=True)
    inner.named |= board.named
    entry = inner.new_entry(xml.ports["variable"])
    entry.writers.append(xml.where)
    variable = entry.variable
    while variable in values.values():  # that of a loop around the call of this subtree
        variable = Variable(f"{variable.name}_")
    return variable, inner, {**values, entry: variable}


def kind_of_loop(xml: XmlNode, board: Blackboard, values: Values, domain: Domain) -> str:
    """Return the kind of thing that an Each or a Choose goes through."""
    name = xml.ports["kind"]
    value = values.get(board.named[name]) if name in board.named else None
    return str(value) if _is_a_kind(name, value, domain) else name


def read_condition(
    text: str, where: str, board: Blackboard, values: Values, domain: Domain
) -> Condition:
    """Return a condition, in which a bare name may be an entry that a call or a model declares."""
    names = board.named.keys() & re.findall(r"\w+", text)
    condition, given = parse_condition(text, names), dict[str, Any]()
    kinds: dict[Variable | str, ParameterKind] = {}
    for atom in atoms(condition):
        declared = domain.predicates.get(atom.predicate) or domain.quantities.get(atom.predicate)
        kinds |= zip(atom.args, declared.params.values() if declared else (), strict=False)
    for name in sorted(x for x in names if substitute(condition, {x: Kind("")}) != condition):
        kind = kinds.get(Variable(name), {"type": "number"})
        value = blackboard.read(board.named[name], values, kind, where)
        if isinstance(value, Variable) and value.name != name and f"for {value.name} in" in text:
            raise InvalidInputError(f"{value.name} is both an entry and the condition's variable")
        if isinstance(value, str) and not isinstance(kind, str):
            value = leaves.value_of(value, {})
        given[name] = Kind(value) if _is_a_kind(name, value, domain) else value
    return substitute(condition, given)


def _is_a_kind(name: str, value: object, domain: Domain) -> bool:
    """A parameter that is named after a type, as `item` often is, holds a thing and not a kind."""
    return isinstance(value, str) and name not in domain.types
