"""The body of a ProgPrompt function, as data and as a tree."""

import ast
import io
import re
import tokenize
from collections.abc import Iterator, Mapping
from itertools import takewhile
from typing import NamedTuple

from bt_llm.errors import InvalidInputError
from bt_llm.language.conditions import Condition, Constant
from bt_llm.language.conditions.parser import parse_condition
from bt_llm.language.domains import Skill
from bt_llm.language.trees import Check, Do, Fallback, Node, Sequence
from bt_llm.planners.baselines.base import sequence_of
from bt_llm.planners.chat.calls import parse_python, read_step, source
from bt_llm.planners.understanding.resolver import spellings_of
from bt_llm.reasoning.state.scene import Scene


class SkillCall(NamedTuple):
    """A statement that calls a skill."""

    step: Do
    may_fail: bool = False  # a later assertion would try it again


class Assertion(NamedTuple):
    """`assert CONDITION, RECOVERY`: the recovery steps run if the condition is not true."""

    condition: Condition
    recovery: tuple[Do, ...]


ProgramLine = SkillCall | Assertion


class Section(NamedTuple):
    """A comment, with the statements under it."""

    comment: str | None
    statements: list[ProgramLine]


def read_program(text: str, function: str, scene: Scene) -> list[Section]:
    """Return the program in a reply, which is the body of `function` or the whole of it."""
    code = _first_body(text, function)
    body = takewhile(lambda node: not _is_return(node), parse_python(code))
    skills = scene.domain.skills
    lines = [(n.lineno, each) for n in body for each in _statements(_named(n, scene), skills)]
    comments, sections = _comments(code), [Section(None, [])]
    for index, (number, statement) in enumerate(lines):
        if above := [comments.pop(line) for line in sorted(comments) if line < number]:
            sections.append(Section(above[-1], []))
        if isinstance(statement, SkillCall):
            later = (each for _, each in lines[index:] if isinstance(each, Assertion))
            step = statement.step
            statement = SkillCall(step, any(_retries(each, step, scene) for each in later))
        sections[-1].statements.append(statement)
    return [section for section in sections if section.statements]


def nodes_of(program: list[Section]) -> list[Node]:
    """Return a named sequence for each section with a comment, and the other statements' nodes."""
    nodes: list[Node] = []
    for comment, statements in program:
        steps = list(map(_node, statements))
        nodes += [Sequence(children=tuple(steps), name=comment)] if comment else steps
    return nodes


def _node(statement: ProgramLine) -> Node:
    if isinstance(statement, Assertion):
        check = Check(condition=statement.condition)
        recovery: list[Node] = list(statement.recovery)
        return Fallback(children=(check, sequence_of(recovery))) if recovery else check
    if not statement.may_fail:
        return statement.step
    return Fallback(children=(statement.step, Check(condition=Constant(True))))


def _retries(assertion: Assertion, step: Do, scene: Scene) -> bool:
    """Tell whether the assertion tests an effect of the step, and recovers by running it again."""
    if (step.skill, step.args) not in [(each.skill, each.args) for each in assertion.recovery]:
        return False
    scene.vocabulary.check(assertion.condition)
    args = scene.vocabulary.arguments(step.skill, scene.domain.skills[step.skill].params, step.args)
    effects = scene.action(step.skill, args).effects
    return any(scene.formula(assertion.condition) in case.literals for case in effects)


def _named(statement: ast.stmt, scene: Scene) -> ast.stmt:
    """Put the world's name for each argument that spells one thing in another way."""
    for call in (node for node in ast.walk(statement) if isinstance(node, ast.Call)):
        skill = scene.domain.skills.get(getattr(call.func, "id", ""))
        kinds = skill.params.values() if skill else ["thing"] * len(call.args)
        for arg, kind in zip(call.args, kinds, strict=False):
            if isinstance(kind, str) and isinstance(arg, ast.Constant) and type(arg.value) is str:
                things = spellings_of(scene).things(arg.value)
                arg.value = things[0] if len(things) == 1 else arg.value
    return statement


def _is_return(node: ast.stmt) -> bool:
    return isinstance(node, ast.Return) and node.value is None


def _statements(node: ast.stmt, skills: Mapping[str, Skill]) -> Iterator[ProgramLine]:
    match node:
        case ast.Pass() | ast.Expr(ast.Constant(str())):
            pass
        case ast.Expr(call):
            yield SkillCall(read_step(call, skills))
        case ast.Assert(test, otherwise):
            calls = otherwise.elts if isinstance(otherwise, ast.Tuple | ast.List) else [otherwise]
            steps = (call for call in calls if call and not isinstance(call, ast.Constant))
            recovery = tuple(read_step(call, skills) for call in steps)
            yield Assertion(parse_condition(source(test)), recovery)
        case _:
            line = source(node).partition("\n")[0]
            raise InvalidInputError(f"{line[:200]!r} is no call of a skill, and no assertion")


def _first_body(text: str, function: str) -> str:
    """Return the body unindented, without a repeated header or any function that follows."""
    before, *functions = re.split(r"^[ \t]*def +(\w*).*", text, flags=re.MULTILINE)
    lines = (line.strip() for line in before.splitlines() if line.strip())
    is_header = all(line.startswith(("#", "from ", "import ", "objects")) for line in lines)
    name, body = functions[:2] if functions and is_header else (function, before)
    if name != function:
        raise InvalidInputError(f"it wrote the function {name:.200} in place of {function}")
    return "\n".join(line.strip() for line in body.splitlines())


def _comments(code: str) -> dict[int, str]:
    """Return the comments that have a line to themselves, by line number and without numbering."""
    tokens = tokenize.generate_tokens(io.StringIO(code).readline)
    own_lines = (t for t in tokens if t.type == tokenize.COMMENT and t.line.strip() == t.string)
    return {t.start[0]: re.sub(r"^#+\s*(\d+[:.]\s*)?", "", t.string) for t in own_lines}
