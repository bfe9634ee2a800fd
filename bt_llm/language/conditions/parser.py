"""Parsing the text of a condition. Python's parser reads the text, and nothing ever runs it."""

import ast
import re
import warnings
from collections.abc import Iterable
from typing import cast

from bt_llm.errors import InvalidInputError
from bt_llm.language.conditions import (
    Arithmetic,
    Atom,
    Binder,
    Compare,
    Condition,
    Constant,
    Junction,
    Known,
    Member,
    Not,
    Operand,
    Quantified,
    Range,
    Term,
    Variable,
)
from bt_llm.language.conditions.readings import is_number, read_pose
from bt_llm.language.names import normalize_name

MAX_CHARACTERS = 10_000
MAX_NESTING = 32
RESERVED = ("any", "all", "count", "known")

Statement = Atom | Known | Compare  # what a literal asserts or denies

_SIGNS = {ast.Eq: "==", ast.NotEq: "!=", ast.Lt: "<", ast.LtE: "<=", ast.Gt: ">", ast.GtE: ">="}
_OPERATORS = {ast.Add: "+", ast.Sub: "-", ast.Mult: "*", ast.Div: "/"}
_FUNCTIONS = ("min", "max", "abs")
_CHANGE = re.compile(r"(?P<reading>[^=]*\))\s*(?P<operator>[-+])=(?P<amount>[^=].*)", re.DOTALL)
_MIRRORED = str.maketrans("<>", "><")
_QUOTED = re.compile(r""" "(\\.|[^"\\])*" | '(\\.|[^'\\])*' """, re.VERBOSE)
_QUOTE_HINT = 'A name that is no identifier needs quotes, as in at("7up", table)'


def parse_condition(text: str, variables: Iterable[str] = ()) -> Condition:
    """Parse a condition. A name in `variables` becomes a Variable, and any other a thing."""
    return _condition(_expression(text), frozenset(variables), 0)


def parse_literal(text: str, variables: Iterable[str] = ()) -> tuple[Statement, bool]:
    """Parse `FACT`, `not FACT`, `READING == VALUE` or `not known(READING)`.

    Return the statement without its `not`, and whether it is asserted.
    """
    match parse_condition(text, variables):
        case Atom() as atom:
            return atom, True
        case Not(Atom() | Known(Atom()) as negated):
            return negated, False
        case Compare(Atom(), "==", value) as given if not isinstance(value, Atom | Arithmetic):
            return given, True
    raise InvalidInputError(
        f"{text[:200]!r} must be one fact, with or without 'not', or give a reading with =="
    )


def parse_effect(text: str, variables: Iterable[str]) -> tuple[Statement, bool]:
    """Parse a literal, or a reading that is worked out: `battery() -= 5`, `a() == b() / 2`."""
    if change := _CHANGE.fullmatch(text):
        text = "{reading} == {reading} {operator} ({amount})".format(**change.groupdict())
    match parse_condition(text, variables):
        case Compare(Atom(), "==") as assignment:
            return assignment, True
    return parse_literal(text, variables)


def parse_number(text: str, variables: Iterable[str]) -> Operand:
    """Parse a number that may be worked out, such as `distance(here, place) / 0.5`."""
    return _operand(_expression(text), frozenset(variables), 0)


def subject_of(statement: Statement) -> Atom:
    """Return the fact or the reading that a statement is about."""
    atom: object = statement.left if isinstance(statement, Compare) else statement
    atom = statement.operand if isinstance(statement, Known) else atom
    assert isinstance(atom, Atom)
    return atom


def parse_patterns(text: str) -> tuple[Atom, ...]:
    """Parse facts with commas between them, in which every unquoted name is a variable."""
    expression = _expression(text)
    names = frozenset(node.id for node in ast.walk(expression) if isinstance(node, ast.Name))
    parts = expression.elts if isinstance(expression, ast.Tuple) else [expression]
    conditions = [_condition(part, names, 0) for part in parts]
    atoms = tuple(atom for atom in conditions if isinstance(atom, Atom))
    if len(atoms) != len(conditions):
        raise InvalidInputError(f"{text!r} must be facts with commas between them")
    return atoms


def _expression(text: str) -> ast.expr:
    """Parse the text as a Python expression. A syntax error gets a hint at its likely cause."""
    if len(text) > MAX_CHARACTERS:
        raise InvalidInputError(f"a condition is limited to {MAX_CHARACTERS:,} characters")
    if "#" in _QUOTED.sub("", text):  # Python would drop all that follows
        raise InvalidInputError(f"{text[:200]!r}: a condition cannot hold a # comment")
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            return ast.parse(" ".join(text.splitlines()).strip(), mode="eval").body
    except (SyntaxError, ValueError) as error:
        cause = error.msg if isinstance(error, SyntaxError) else error
        hint = _QUOTE_HINT
        if re.search(r"\b(AND|OR|NOT)\b|&&|\|\||!(?!=)", text):
            hint = "The words are and, or and not, in lower case"
        if re.search(r"\)\s*[-+*/]?=(?!=)", text):
            hint = "A value goes after ==, as in battery() == 80. Only an effect has += and -="
        if text.count("(") != text.count(")"):
            hint = "Inside YAML's [...] or {...}, a condition with a comma needs quotes around it"
        raise InvalidInputError(f"cannot read {text[:200]!r}: {cause}. {hint}") from None
    except (RecursionError, MemoryError):
        raise _too_deep() from None


def _condition(node: ast.expr, variables: frozenset[str], depth: int) -> Condition:
    if depth > MAX_NESTING:
        raise _too_deep()
    depth += 1
    match node:
        case ast.Constant(bool(value)):
            return Constant(value)
        case ast.BoolOp(word, values):
            parts = tuple(_condition(value, variables, depth) for value in values)
            return Junction("and" if isinstance(word, ast.And) else "or", parts)
        case ast.UnaryOp(ast.Not(), operand):
            return Not(_condition(operand, variables, depth))
        case ast.Compare(left, signs, rights):
            pairs = zip([left, *rights], signs, rights, strict=False)
            parts = tuple(_comparison(*pair, variables, depth) for pair in pairs)
            return parts[0] if len(parts) == 1 else Junction("and", parts)
        case ast.Call(ast.Name("known"), [operand], []):
            return Known(_condition(operand, variables, depth))
        case ast.Call(ast.Name("any" | "all" as word), [ast.GeneratorExp() as loop], []):
            return _quantified(word, loop, None, variables, depth)
        case ast.Call(ast.Name("count")):
            raise _error(node, "must look like count(FACT for x in TYPE) >= 2")
        case ast.Call(ast.Name("any" | "all" as word)):
            raise _error(node, f"must look like {word}(FACT for x in TYPE)")
        case ast.Call(ast.Name(predicate), args, []):
            return Atom(predicate, tuple(_term(arg, variables) for arg in args))
    raise _error(node, "is no condition. Write facts like at(cup, table), with and, or and not")


def _comparison(
    left: ast.expr, sign: ast.cmpop, right: ast.expr, variables: frozenset[str], depth: int
) -> Condition:
    symbol = _SIGNS.get(type(sign))
    match left, right:  # 20 > battery() becomes battery() < 20
        case ast.Constant() | ast.UnaryOp() | ast.Name(), ast.Call() | ast.BinOp() if symbol:
            left, right, symbol = right, left, symbol.translate(_MIRRORED)
    match left, right:
        case ast.Call(ast.Name("count"), [ast.GeneratorExp() as loop], []), ast.Constant(int(n)):
            if symbol:
                return _quantified("count", loop, (symbol, int(n)), variables, depth)
        case ast.Call(ast.Name(name)), _ if name in RESERVED:
            pass
        case ast.Call(ast.Name(), _, []) | ast.BinOp(), _ if symbol:
            measured = _operand(left, variables, depth)
            assert isinstance(measured, Atom | Arithmetic)
            return Compare(measured, symbol, _operand(right, variables, depth))
        case ast.Name() | ast.Constant(), _ if isinstance(sign, ast.In | ast.NotIn):
            member = Member(_term(left, variables), _range(right, variables))
            return member if isinstance(sign, ast.In) else Not(member)
        case ast.Name() | ast.Constant(), _ if symbol in ("==", "!="):
            member = Member(_term(left, variables), (_term(right, variables),))
            return member if symbol == "==" else Not(member)
    raise _error(
        ast.Compare(left, [sign], [right]),
        "cannot be compared. Compare two names, a reading with a value or another reading, or "
        "count(FACT for x in TYPE) with a whole number",
    )


def _operand(node: ast.expr, variables: frozenset[str], depth: int) -> Operand:
    if depth > MAX_NESTING:
        raise _too_deep()

    def arithmetic(operator: str, *operands: ast.expr) -> Arithmetic:
        return Arithmetic(operator, tuple(_operand(x, variables, depth + 1) for x in operands))

    match node:
        case ast.BinOp(left, operator, right):
            if type(operator) not in _OPERATORS:
                raise _error(node, "has an operator other than + - * /")
            return arithmetic(_OPERATORS[type(operator)], left, right)
        case ast.UnaryOp(ast.USub(), operand) if not isinstance(operand, ast.Constant):
            return arithmetic("-", ast.Constant(0), operand)
        case ast.Call(ast.Name(name), args, []) if name in _FUNCTIONS and any(
            map(_is_no_name, args)
        ):
            if (name == "abs") != (len(args) == 1):
                raise _error(node, "needs one number for abs, or several for min and max")
            return arithmetic(name, *args)
        case ast.Call(ast.Name(name), args, []):
            return Atom(name, tuple(_term(arg, variables) for arg in args))
        case ast.Name() | ast.Constant(str()):
            return _term(node, variables)
    try:
        value = ast.literal_eval(node)
    except (ValueError, TypeError, RecursionError):
        value = None
    if isinstance(value, dict):
        return read_pose(value)
    if not is_number(value):
        raise _error(node, "is no number, text, pose or reading")
    return cast(float, value)


def _is_no_name(node: ast.expr) -> bool:
    """Tell a function's argument from a reading's, since a domain may call a reading `max`."""
    is_text = isinstance(node, ast.Constant) and isinstance(node.value, str)
    return not (is_text or isinstance(node, ast.Name))


def _quantified(
    word: str,
    loop: ast.GeneratorExp,
    comparison: tuple[str, int] | None,
    variables: frozenset[str],
    depth: int,
) -> Quantified:
    binders = []
    for clause in loop.generators:
        if not isinstance(clause.target, ast.Name) or clause.is_async:
            raise _error(loop, "must name one variable after each 'for'")
        things = _range(clause.iter, variables)
        variables |= {clause.target.id}
        depth += 1
        filters = tuple(_condition(test, variables, depth) for test in clause.ifs)
        binders.append(Binder(clause.target.id, things, filters))
    return Quantified(word, _condition(loop.elt, variables, depth), tuple(binders), comparison)


def _range(node: ast.expr, variables: frozenset[str]) -> Range:
    match node:
        case ast.Name(name) | ast.Constant(str(name)):
            return normalize_name(name)
        case ast.List(things) | ast.Tuple(things):
            return tuple(_term(thing, variables) for thing in things)
    raise _error(node, "is no type, category or list of things")


def _term(node: ast.expr, variables: frozenset[str]) -> Term:
    match node:
        case ast.Name(name):
            return Variable(name) if name in variables else name
        case ast.Constant(str(name)):
            return normalize_name(name)
    raise _error(node, f"is no name. {_QUOTE_HINT}")


def _error(node: ast.AST, cause: str) -> InvalidInputError:
    try:
        return InvalidInputError(f"{ast.unparse(node)[:200]!r} {cause}")
    except (RecursionError, ValueError):
        return _too_deep()


def _too_deep() -> InvalidInputError:
    return InvalidInputError(f"a condition may nest at most {MAX_NESTING} levels")
