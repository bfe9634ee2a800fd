"""What a model's plan may say beyond the tree format."""

from typing import Any

from bt_llm.language.conditions import Not
from bt_llm.language.parser import parse_condition
from bt_llm.language.schemas import VERSION


def longhand(plan: Any) -> dict[str, Any]:
    """A tree file's data. Asked to negate a condition itself, a small model forgets to.

    So `stop_if` stands for a guard, and `never`, around the whole plan, for a rule to keep.
    """
    rules = []
    while isinstance(plan, dict) and plan.keys() == {"never", "child"}:
        rules.append(_negated(plan["never"]))
        plan = plan["child"]
    return {"version": VERSION, "keep": rules, "root": _with_guards(plan)}


def _with_guards(plan: Any) -> Any:
    if isinstance(plan, list):
        return [_with_guards(node) for node in plan]
    if not isinstance(plan, dict):
        return plan
    node = {key: value if key == "args" else _with_guards(value) for key, value in plan.items()}
    if "stop_if" in node and "guard" not in node:
        node["guard"] = _negated(node.pop("stop_if"))
    return node


def _negated(text: Any) -> Any:
    """What is no text is left for the schema to name."""
    if not isinstance(text, str):
        return text
    condition = parse_condition(text)
    return str(condition.operand if isinstance(condition, Not) else Not(condition))
