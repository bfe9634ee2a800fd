"""What a model's plan may say beyond the tree format."""

from typing import Any

from bt_llm.language.conditions import Not
from bt_llm.language.parser import parse_condition


def with_guards(plan: Any) -> Any:
    """`stop_if` becomes a guard. Asked to negate the condition itself, a small model forgets to."""
    if isinstance(plan, list):
        return [with_guards(node) for node in plan]
    if not isinstance(plan, dict):
        return plan
    node = {key: value if key == "args" else with_guards(value) for key, value in plan.items()}
    if isinstance(node.get("stop_if"), str) and "guard" not in node:
        cause = parse_condition(node.pop("stop_if"))
        node["guard"] = str(cause.operand if isinstance(cause, Not) else Not(cause))
    return node
