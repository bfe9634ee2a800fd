"""What an agent needs to know to write a tree for one robot."""

from bt_llm.language.files.schemas import load_schema
from bt_llm.planners.chat import prompt
from bt_llm.planners.formats.task import offered_subtrees
from bt_llm.reasoning.situation import Situation

_TREES = """\
A tree is {"root": NODE}. It may add "keep": [CONDITION, ...], rules that no action may break.
Prefer goals to skills: for {"achieve": CONDITION} the engine works out the steps, looks for what
it has not seen, and plans again after a failure. For example, with this robot's own predicates:
{"root": {"sequence": [{"achieve": "at(cup, table)"}, {"achieve": "not open(door)"}]}}

A CONDITION is text: a fact such as at(cup, table), with and, or, not; any(FACT for x in TYPE),
all(FACT for x in TYPE) or count(FACT for x in TYPE) >= 2; a reading compared with a number; or
known(FACT). Quote a name that is no identifier. A fact may be unknown, which is not false.

A NODE is an object with these keys:"""


def manual(situation: Situation) -> str:
    """Return the robot's description, the tree format, and the names that a tree may use."""
    domain = situation.scene.domain
    readings = (
        f"{prompt.signature(name, each.params)} is a {each.value} {each.description}".strip()
        for name, each in domain.quantities.items()
    )
    types = (f"{name}: {', '.join(sorted(above - {name}))}" for name, above in domain.types.items())
    sections = {
        f"The robot {domain.name}": domain.description,
        "Trees": "\n".join([_TREES, *_node_lines()]),
        "Types, each with those that it is a kind of": "\n".join(types),
        "Predicates": prompt.predicates_text(domain),
        "Readings": "\n".join(readings),
        "Skills": prompt.skills_text(domain),
        "Subtrees": "\n".join(prompt.subtree_lines(offered_subtrees(situation))),
        "Rules that always hold": "\n".join(map(str, domain.invariants)),
    }
    return "\n\n".join(f"# {title}\n{text}" for title, text in sections.items() if text)


def _node_lines() -> list[str]:
    """Describe each kind of node from the tree's schema, and then the keys that go with them."""
    node = load_schema("tree")["$defs"]["node"]
    said = {key: each.get("description", "A NODE.") for key, each in node["properties"].items()}
    del said["by"], said["name"]
    lines = []
    for key, rules in node["dependentSchemas"].items():
        others = [x for x in rules["propertyNames"]["enum"] if x != key and x in said]
        company = f" (with {', '.join(others)})" if others else ""
        lines.append(f"{key}{company}: {said[key]}")
    return [
        *lines,
        *(f"{k}: {text}" for k, text in said.items() if k not in node["dependentSchemas"]),
    ]
