"""What a model's plan may say beyond the tree format."""

from typing import Any


def with_guards(plan: Any) -> Any:
    """`stop_if` becomes a guard. Asked to negate the condition itself, a small model forgets to."""
    if isinstance(plan, list):
        return [with_guards(node) for node in plan]
    if not isinstance(plan, dict):
        return plan
    node = {key: value if key == "args" else with_guards(value) for key, value in plan.items()}
    if isinstance(node.get("stop_if"), str) and "guard" not in node:
        node["guard"] = f"not ({node.pop('stop_if')})"
    return node
