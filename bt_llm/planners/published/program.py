"""The body of a ProgPrompt function, as data and as a tree."""

import ast
import io
import re
import tokenize
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from bt_llm.errors import InvalidInputError
from bt_llm.language.conditions import Condition, Constant
from bt_llm.language.domains import Skill
from bt_llm.language.parser import parse_condition
from bt_llm.language.trees import Check, Do, Fallback, Node, Sequence
from bt_llm.planners.published.base import in_turn
from bt_llm.planners.published.calls import parse_python, read_call, source


class Call(NamedTuple):
    step: Do
    may_fail: bool = False  # a later assertion would try it again


class Assertion(NamedTuple):
    condition: Condition
    recovery: tuple[Do, ...]


Statement = Call | Assertion


class Section(NamedTuple):
    comment: str | None
    statements: list[Statement]


def read_program(text: str, skills: Mapping[str, Skill]) -> list[Section]:
    """From the body alone, or from the whole function."""
    code = _first_body(text)
    body = parse_python(code)
    lines = [(node.lineno, each) for node in body for each in _statements(node, skills)]
    if not lines:
        raise InvalidInputError("the program has no steps")
    comments, sections = _comments(code), [Section(None, [])]
    for index, (number, statement) in enumerate(lines):
        if above := [comments.pop(line) for line in sorted(comments) if line < number]:
            sections.append(Section(above[-1], []))
        if isinstance(statement, Call):
            later = (each for _, each in lines[index:] if isinstance(each, Assertion))
            again = [(step.skill, step.args) for each in later for step in each.recovery]
            statement = Call(statement.step, (statement.step.skill, statement.step.args) in again)
        sections[-1].statements.append(statement)
    return [section for section in sections if section.statements]


def nodes_of(program: list[Section]) -> list[Node]:
    nodes: list[Node] = []
    for comment, statements in program:
        steps = list(map(_node, statements))
        nodes += [Sequence(children=tuple(steps), name=comment)] if comment else steps
    return nodes


def _node(statement: Statement) -> Node:
    if isinstance(statement, Assertion):
        check = Check(condition=statement.condition)
        recovery: list[Node] = list(statement.recovery)
        return Fallback(children=(check, in_turn(recovery))) if recovery else check
    if not statement.may_fail:
        return statement.step
    go_on = Check(condition=Constant(True), name="leave it to an assertion")
    return Fallback(children=(statement.step, go_on))


def _statements(node: ast.stmt, skills: Mapping[str, Skill]) -> Iterator[Statement]:
    match node:
        case ast.Pass() | ast.Return(None) | ast.Expr(ast.Constant(str())):
            pass
        case ast.Expr(call):
            yield Call(read_call(call, skills))
        case ast.Assert(test, otherwise):
            calls = otherwise.elts if isinstance(otherwise, ast.Tuple | ast.List) else [otherwise]
            steps = (call for call in calls if call and not isinstance(call, ast.Constant))
            recovery = tuple(read_call(call, skills) for call in steps)
            yield Assertion(parse_condition(source(test)), recovery)
        case _:
            line = source(node).partition("\n")[0]
            raise InvalidInputError(f"{line[:200]!r} is no call of a skill, and no assertion")


def _first_body(text: str) -> str:
    """A model may repeat the header, or go on to another function. Indentation says nothing."""
    before, *functions = re.split(r"^[ \t]*def .*", text, flags=re.MULTILINE)
    lines = (line.strip() for line in before.splitlines() if line.strip())
    is_header = all(line.startswith(("#", "from ", "import ", "objects")) for line in lines)
    body = functions[0] if functions and is_header else before
    return "\n".join(line.strip() for line in body.splitlines())


def _comments(code: str) -> dict[int, str]:
    tokens = tokenize.generate_tokens(io.StringIO(code).readline)
    own_lines = (t for t in tokens if t.type == tokenize.COMMENT and t.line.strip() == t.string)
    return {t.start[0]: re.sub(r"^#+\s*(\d+[:.]\s*)?", "", t.string) for t in own_lines}
