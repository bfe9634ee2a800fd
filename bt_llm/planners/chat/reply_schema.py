"""Parts of reply schemas, narrowed to one scene, for servers that constrain their output.

They keep to what OpenAI's strict mode allows: every field is required, and nothing is recursive.
"""

from collections.abc import Callable, Iterable, Mapping
from typing import Any

from bt_llm.language.conditions.vocabulary import Parameters, is_kind
from bt_llm.planners.chat.patterns import condition_pattern
from bt_llm.planners.chat.prompt import direct_skills
from bt_llm.reasoning.state.belief import Belief
from bt_llm.reasoning.state.scene import Scene

Schema = dict[str, Any]

_LEVELS = 3  # of control nodes above the leaves
_MAX_CHILDREN = 8
TEXT = {"type": "string", "maxLength": 300}
COUNT = {"type": "integer", "minimum": 1, "maximum": 1000}
SECONDS = {**COUNT, "maximum": 86400}
LAPS = {"anyOf": [COUNT, {"type": "string", "enum": ["forever"]}]}
CONDITION = {"$ref": "#/$defs/condition"}
NODE = {"$ref": f"#/$defs/node{_LEVELS}"}


def reply(
    plans: list[Schema], definitions: Schema, may_ask: bool = False, **lead: Schema
) -> Schema:
    """Return the schema of a whole reply: the `lead` fields, a restatement and a plan."""
    questions = [record(ask=TEXT, options=array_of(TEXT))] if may_ask else []
    plan = {"anyOf": [*plans, *questions, record(refuse=TEXT)]}
    return {**record(lead, restatement=TEXT, plan=plan), "$defs": definitions}


def nested_nodes(
    leaves: list[Schema], forms: Callable[[Schema], list[Schema]], levels: int = _LEVELS
) -> Schema:
    """Define node0 as the leaves, and each further level as the `forms` of the one below."""
    above = {f"node{n + 1}": {"anyOf": forms(ref(f"node{n}"))} for n in range(levels)}
    return {"node0": {"anyOf": leaves}, **above}


def goal_nodes(scene: Scene, belief: Belief) -> Schema:
    """Define NODE as a tree of goals in this scene."""
    leaves = [record(achieve=CONDITION), *calls(direct_skills(scene.domain), scene)]
    condition = matching(condition_pattern(scene, belief))
    return {"condition": condition, **nested_nodes(leaves, _control_nodes)}


def _control_nodes(child: Schema) -> list[Schema]:
    step = {"anyOf": [child, record(check=CONDITION)]}  # alone, a check carries nothing out
    children = array_of(step, minItems=2, maxItems=_MAX_CHILDREN)
    return [
        ref("node0"),
        record(sequence=children),
        record(fallback=children),
        record(stop_if=CONDITION, child=child),
        record(retry=COUNT, child=child),
        record(repeat=COUNT, child=child),
        record(timeout=SECONDS, child=child),
    ]


def ref(name: str) -> Schema:
    """Return a reference to one of the schema's definitions."""
    return {"$ref": f"#/$defs/{name}"}


def record(fields: Mapping[str, Schema] | None = None, /, **more: Schema) -> Schema:
    """Return the schema of an object with exactly these fields, given as they are to `dict`."""
    properties = {**(fields or {}), **more}
    strict = {"required": list(properties), "additionalProperties": False}
    return {"type": "object", "properties": properties, **strict}


def array_of(items: Schema, **limits: int) -> Schema:
    """Return the schema of a list."""
    return {"type": "array", "items": items, **limits}


def matching(pattern: str) -> Schema:
    """Return the schema of a text that matches a regular expression."""
    return {"type": "string", "pattern": pattern}


def calls(skills: Mapping[str, Parameters], scene: Scene) -> Iterable[Schema]:
    """Yield a `do` node for each skill that has things to take here."""
    members = scene.vocabulary.members
    for skill, params in skills.items():
        if all(members[kind] for kind in params.values() if isinstance(kind, str)):
            args = {name: _parameter(kind, scene) for name, kind in params.items()}
            yield record(do=enum([skill]), args=record(args))


def _parameter(kind: Any, scene: Scene) -> Schema:
    if isinstance(kind, str):
        return enum(thing.replace("$", "$$") for thing in scene.vocabulary.members[kind])
    return free_parameter(kind)


def free_parameter(kind: Any) -> Schema:
    """Return the schema of a parameter, with any text allowed where a name goes."""
    if isinstance(kind, str) or is_kind(kind):
        return {"type": "string"}
    return {keyword: value for keyword, value in kind.items() if keyword != "default"}


def enum(names: Iterable[str]) -> Schema:
    """Return the schema of one of these names."""
    return {"type": "string", "enum": list(names)}
