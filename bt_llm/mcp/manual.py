"""What an agent needs to know to write a tree for one robot."""

from bt_llm.language.conditions import Constant, Not
from bt_llm.language.conditions.vocabulary import Parameters
from bt_llm.language.domains import Clause, Skill
from bt_llm.language.files.schemas import load_schema
from bt_llm.language.names import quoted
from bt_llm.planners.formats.task import offered_subtrees
from bt_llm.reasoning.situation import Situation

_TREES = """\
A tree is {"root": NODE}. It may add "keep": [CONDITION, ...], rules that no action may break, and
"params": {NAME: TYPE}, which the tool's args fill in. Write it NAME in a condition, or "$NAME".
Prefer goals to skills: for {"achieve": CONDITION} the engine works out the steps, looks for what
it has not seen, and plans again after a failure. Another robot's tree might be:
{"root": {"sequence": [{"achieve": "at(cup, table)"}, {"achieve": "not open(door)"}]}}

A CONDITION is text: a fact such as at(cup, table), with and, or, not; any(FACT for x in TYPE),
all(FACT for x in TYPE) or count(FACT for x in TYPE) >= 2; a reading compared with a number; or
known(FACT). Quote a name that is no identifier. A fact may be unknown, which is not false.

A NODE is an object with these keys:"""


def manual(situation: Situation) -> str:
    """Return the robot's description, the tree format, and the names that a tree may use."""
    domain = situation.scene.domain
    readings = (
        f"{_signature(name, each.params)} is a {each.value} {each.description}".strip()
        for name, each in domain.quantities.items()
    )
    predicates = (
        f"{_signature(k, x.params)} {x.description}".strip() for k, x in domain.predicates.items()
    )
    subtrees = (
        f"{_signature(k, x.params)} {x.instruction}" for k, x in offered_subtrees(situation).items()
    )
    types = (f"{name}: {', '.join(sorted(above - {name}))}" for name, above in domain.types.items())
    sections = {
        f"The robot {domain.name}": domain.description,
        "Trees": "\n".join([_TREES, *_node_lines()]),
        "Types, each with those that it is a kind of": "\n".join(types),
        "Predicates": "\n".join(predicates),
        "Readings": "\n".join(readings),
        "Skills": "\n".join(map(_skill_text, domain.skills.values())),
        "Subtrees": "\n".join(subtrees),
        "Rules that always hold": "\n".join(map(str, domain.invariants)),
    }
    return "\n\n".join(f"# {title}\n{text}" for title, text in sections.items() if text)


def _signature(name: str, params: Parameters) -> str:
    kinds = {key: kind if isinstance(kind, str) else quoted(kind) for key, kind in params.items()}
    return f"{name}({', '.join(f'{key}: {kind}' for key, kind in kinds.items())})"


def _skill_text(skill: Skill) -> str:
    parts = {
        "needs": map(str, skill.requires),
        "makes true": map(_clause_text, skill.effects),
        "senses": map(_clause_text, skill.senses),
        "may fail with": skill.failures,
    }
    lines = (f"  {title}: {text}" for title, each in parts.items() if (text := "; ".join(each)))
    return "\n".join(
        [f"{_signature(skill.name, skill.params)} {skill.description}".strip(), *lines]
    )


def _clause_text(clause: Clause) -> str:
    text = str(clause.statement if clause.value else Not(clause.statement))
    text += "".join(f" for each {name} in {kind}" for name, kind in clause.variables.items())
    text += "" if clause.when == Constant(True) else f" if {clause.when}"
    return text + (f" after {clause.after:g} s" if clause.after else "")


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
