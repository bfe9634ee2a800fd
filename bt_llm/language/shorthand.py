"""What a model's plan may say beyond the tree format."""

import re
from collections.abc import Callable, Collection
from typing import Any

from bt_llm.language.conditions import Not
from bt_llm.language.parser import parse_condition
from bt_llm.language.schemas import VERSION

EXTREME = re.compile(r"\b(min|max)\( *(\w+) *, *key *= *(\w+) *\)")


def longhand(plan: Any) -> dict[str, Any]:
    """A tree file's data. Asked to negate a condition itself, a small model forgets to.

    So `stop_if` stands for a guard, and `never`, around the whole plan, for a rule to keep.
    In a goal, max(block, key=weight) stands for the block that is heavier than every other.
    """
    rules = []
    while isinstance(plan, dict) and plan.keys() == {"never", "child"}:
        rules.append(_negated(plan["never"]))
        plan = plan["child"]
    plan = with_conditions_rewritten(plan, _without_extremes)
    return {"version": VERSION, "keep": rules, "root": _with_guards(plan)}


def with_conditions_rewritten(
    plan: Any, rewrite: Callable[[str], str], keys: Collection[str] = ("achieve",)
) -> Any:
    def visit(value: Any, key: str = "") -> Any:
        if isinstance(value, dict) and key != "args":
            return {name: visit(item, name) for name, item in value.items()}
        if isinstance(value, list):
            return [visit(item) for item in value]
        return rewrite(value) if isinstance(value, str) and key in keys else value

    return visit(plan)


def _without_extremes(goal: str) -> str:
    names = {m.groups(): f"{m[1]}_{m[3]}_{m[2]}" for m in EXTREME.finditer(goal)}
    loops = []
    for (word, kind, key), name in names.items():
        more, less = (name, "other") if word == "max" else ("other", name)
        test = f"all({key}({more}) > {key}({less}) for other in {kind} if other != {name})"
        loops.append(f"for {name} in {kind} if {test}")
    body = EXTREME.sub(lambda m: names[m.groups()], goal)
    return f"any({body} {' '.join(loops)})" if names else goal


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
