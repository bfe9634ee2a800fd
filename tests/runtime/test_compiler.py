"""The compiler's table covers the language."""

from bt_llm.language import trees
from bt_llm.runtime.nodes.compiler import BEHAVIOURS


def test_every_type_of_node_has_a_behaviour():
    kinds = {each for each in vars(trees).values() if isinstance(each, type)}
    nodes = {each for each in kinds if issubclass(each, trees.Node)}
    # Linking replaces each subtree, and `timeout` is the only base class that is a node too.
    concrete = {each for each in nodes if not each.__subclasses__()} - {trees.Subtree}
    assert set(BEHAVIOURS) == concrete - {trees.XmlNode} | {trees.Timeout}
