"""A domain's example plans, written as commands."""

import ast
from collections.abc import Mapping
from typing import Any, cast

from bt_llm.language.names import is_plain
from bt_llm.planners.chat.calls import parse_python, source
from bt_llm.planners.formats.commands.lines import ON_FAILURE, nested
from bt_llm.planners.formats.commands.translation import CHILD_KEYS
from bt_llm.planners.formats.commands.verbs import Verb

Verbs = Mapping[str, Verb]


def as_commands(plan: Mapping[str, Any], verbs: Verbs) -> Any:
    """A list; or, for what no line can say, a node around lists."""
    for key in ("never", "stop_if"):
        if plan.keys() == {key, "child"}:
            child = _listed(as_commands(plan["child"], verbs))
            return [*child, f"{key.replace('_', ' ')} {plan[key]}"]
    return _steps(plan, verbs)


def _steps(plan: Mapping[str, Any], verbs: Verbs) -> Any:
    match plan:
        case {"achieve": str(goal), **others} if not others:
            (line,) = parse_python(" ".join(goal.splitlines()).strip())
            return [_command(part, verbs) for part in _parts(cast(ast.Expr, line).value)]
        case {"sequence": list(nodes), **others} if not others:
            return [step for node in nodes for step in _listed(_steps(node, verbs))]
        case {"fallback": [first, *rest], **others} if rest and not others:
            second = {"fallback": rest} if rest[1:] else rest[0]
            node = _around({"try": first, "else": second}, verbs)
            steps = [*node["try"], *node["else"]]
            if all(isinstance(step, str) for step in steps) and nested(steps) == steps:
                return ["; ".join(node["try"]), f"{ON_FAILURE}: {'; '.join(node['else'])}"]
            return node
        case {"do": name}:
            args = (f"{key}={_value(value)}" for key, value in plan.get("args", {}).items())
            return [f"{name}({', '.join(args)})"]
    return _around(plan, verbs)


def _around(plan: Mapping[str, Any], verbs: Verbs) -> dict[str, Any]:
    return {k: _listed(_steps(v, verbs)) if k in CHILD_KEYS else v for k, v in plan.items()}


def _listed(plan: Any) -> list[Any]:
    return plan if isinstance(plan, list) else [plan]


def _parts(condition: ast.expr) -> list[ast.expr]:
    match condition:
        case ast.BoolOp(ast.And(), parts):
            return parts
    return [condition]


def _value(value: Any) -> str:
    return value if isinstance(value, str) and is_plain(value) else repr(value)


def _command(goal: ast.AST, verbs: Verbs) -> str:
    match goal:
        case ast.BoolOp(ast.Or(), parts) if not any(isinstance(p, ast.BoolOp) for p in parts):
            return " or ".join(_command(part, verbs) for part in parts)
        case ast.Call(ast.Name("any" | "all" as word), [ast.GeneratorExp() as loop]):
            return _over("one" if word == "any" else "all", loop, verbs) or source(goal)
        case ast.Compare(
            ast.Call(ast.Name("count"), [ast.GeneratorExp() as loop]), [ast.GtE()], [n]
        ):
            return _over(source(n), loop, verbs) or source(goal)
    return _call(goal, {}, verbs) or source(goal)


def _over(amount: str, loop: ast.GeneratorExp, verbs: Verbs) -> str | None:
    clause, *others = loop.generators
    variable, where, but = source(clause.target), "", []
    for test in (test for each in clause.ifs for test in _parts(each)):
        match test:
            case ast.Compare(ast.Name(name), [ast.NotEq() | ast.NotIn()], [it]) if name == variable:
                but.append(_names(it, "and"))
            case ast.Call(ast.Name(key), [ast.Name(name), it]) if name == variable and not where:
                where = f" {key} {source(it)}"
            case _:
                return None
    among = _names(clause.iter, "and" if amount == "all" else "or")
    phrase = f"{amount} {among}{where}" + (f" except {' and '.join(but)}" if but else "")
    return None if others else _call(loop.elt, {variable: phrase}, verbs)


def _names(node: ast.expr, word: str) -> str:
    return f" {word} ".join(map(source, getattr(node, "elts", [node])))


def _call(literal: ast.AST, selectors: Mapping[str, str], verbs: Verbs) -> str | None:
    match literal:
        case ast.UnaryOp(ast.Not(), ast.Call(ast.Name(predicate), args)):
            value = False
        case ast.Call(ast.Name(predicate), args):
            value = True
        case _:
            return None
    terms = [selectors.get(text, text) for text in map(source, args)]
    for name, verb in verbs.items():
        if (verb.predicate, verb.value) == (predicate, value):
            return f"{name}({', '.join(terms[verb.args.index(key)] for key in verb.params)})"
    return f"{predicate}({', '.join(terms)})" if value else None
