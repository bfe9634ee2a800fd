"""Skills as Python calls. A model's calls are read with `ast`, and never run."""

import ast
import json
import warnings
from collections.abc import Mapping
from typing import Any

from bt_llm.errors import InvalidInputError
from bt_llm.language.conditions.vocabulary import Parameters
from bt_llm.language.domains import Skill
from bt_llm.language.names import unknown_name
from bt_llm.language.trees import Do


def parse_python(text: str) -> list[ast.stmt]:
    """Return the statements in the text, or raise InvalidInputError."""
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            return ast.parse(text).body
    except SyntaxError as error:
        line = (error.text or "").strip()
        raise InvalidInputError(f"{line[:200]!r} cannot be read: {error.msg}") from None
    except (ValueError, RecursionError, MemoryError):
        raise InvalidInputError("the reply cannot be read, or nests too deeply") from None


def parse_step(text: str, skills: Mapping[str, Skill]) -> Do:
    """Return the node for a text such as "pick(coke)"."""
    match parse_python(text.strip()):
        case [ast.Expr(call)]:
            return read_step(call, skills)
    raise InvalidInputError(f"{text[:200]!r} is no call of a skill")


def read_step(call: ast.AST, skills: Mapping[str, Skill]) -> Do:
    """Return the node for a parsed call of a skill."""
    match call:
        case ast.Call(ast.Name(name)):
            if name not in skills:
                raise InvalidInputError(unknown_name("skill", name, skills))
            return Do(skill=name, args=_arguments(call, skills[name].params))
    raise InvalidInputError(f"{source(call)} is no call of a skill")


def _arguments(call: ast.Call, params: Parameters) -> dict[str, Any]:
    """Return a call's arguments by parameter name. A bare name stands for itself, as text."""
    args = dict(zip(params, map(_value, call.args), strict=False))
    args |= {str(keyword.arg): _value(keyword.value) for keyword in call.keywords}
    if len(args) < len(call.args) + len(call.keywords):
        signature = f"{source(call.func)}({', '.join(params)})"
        raise InvalidInputError(f"{source(call)} does not fit {signature}")
    return args


def parse_value(text: str) -> Any:
    """Return the number, text or list that a text spells."""
    match parse_python(text):
        case [ast.Expr(node)]:
            return _value(node)
    raise InvalidInputError(f"{text[:200]!r} is no value")


def source(node: ast.AST) -> str:
    """Return the Python text of a parsed node."""
    try:
        return ast.unparse(node)
    except (RecursionError, ValueError):
        raise InvalidInputError("the reply nests too deeply, or has too long a number") from None


def _value(node: ast.expr) -> Any:
    if isinstance(node, ast.Name):
        return node.id
    try:
        return json.loads(json.dumps(ast.literal_eval(node), allow_nan=False))
    except (ValueError, TypeError, RecursionError):
        raise InvalidInputError(f"{source(node)} is no name or value") from None
