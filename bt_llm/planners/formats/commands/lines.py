"""The lines of a plan, nested as their heads say: "if FACT: ...", "never FACT" and the others.

The language is flat, since to nest, a model would have to know before the first command what is
going to enclose it.
"""

import re
from collections.abc import Collection
from typing import Any

from bt_llm.errors import InvalidInputError

ON_FAILURE = "failing that"

_OPENERS, _CLOSERS = "([", ")]"
# A quote within a word is an apostrophe.
_TOKEN = re.compile(r""""[^"]*"|(?<!\w)'.*?'(?!\w)|.""", re.DOTALL)


def nested(lines: list[Any], failures: Collection[str] = ()) -> Any:
    """Return a list of plain commands, or the nodes around such lists.

    An `if` that starts with one of the `failures`, such as locked, is about how a try ends.
    """
    steps: list[Any] = []
    around: list[dict[str, Any]] = []
    for line in lines:
        if not isinstance(line, str):
            steps.append(line)
            continue
        head, *rest = split(line.replace("stop_if", "stop if", 1), ":")
        body = split(":".join(rest), ";")
        match head.split(maxsplit=1):
            case ["never", *_] | ["stop", _] if rule := re.match("(never|stop if):?(.*)", line):
                around.append({rule[1].replace(" ", "_"): rule[2]})
            case ["whenever", condition] if rest:
                around.append({"interrupt": condition, "handler": body})
            case ["finally"] if rest:
                around.append({"finally": body})
            case ["if", condition] if rest:
                steps.append({"if": condition, "then": body})
            case ["else"] if steps and isinstance(steps[-1], dict) and "if" in steps[-1]:
                if "else" in steps[-1]:
                    raise InvalidInputError('an "if" has one "else". Join its commands with ;')
                steps[-1] = {**steps[-1], "else": body}
            case ["else"] | ["failing", "that"] if rest:
                steps.append({"if": ON_FAILURE, "then": body})
            case _:
                steps.append(_timed(head, body) or _plain(line))
    if not steps:
        raise InvalidInputError(
            '"never" changes nothing by itself. Give a command for what must change'
        )
    plan: Any = _with_fallbacks(steps, failures)
    for node in sorted(around, key=lambda node: "never" in node):
        plan = {**node, "child": plan}
    return plan


def split(text: str, separator: str) -> list[str]:
    """Split a text at each separator that is outside all brackets and quotes."""
    parts, start, depth = [], 0, 0
    for token in _TOKEN.finditer(text):
        depth += (token[0] in _OPENERS) - (token[0] in _CLOSERS)
        if not depth and token.start() >= start and text.startswith(separator, token.start()):
            parts.append(text[start : token.start()].strip())
            start = token.start() + len(separator)
    return [*parts, text[start:].strip()]


def _plain(line: str) -> str | list[str]:
    return several if len(several := [c for c in split(line, ";") if c]) > 1 else line


def _timed(head: str, body: list[str]) -> dict[str, Any] | None:
    """Return the node for a head that is about time or repetition, if it is one."""
    match head.split(" ", 2):
        case ["wait", "until", condition]:
            return {"wait": condition}
        case ["repeat", "forever"]:
            return {"repeat": "forever", "child": body}
        case ["wait", number, "seconds"] if number.isdecimal():
            return {"wait": int(number)}
        case ["repeat", number, "times"] if number.isdecimal():
            return {"repeat": int(number), "child": body}
        case ["within", number, "seconds"] if number.isdecimal():
            return {"timeout": int(number), "child": body}
        case ["for", number, "seconds"] if number.isdecimal():
            return {"for": int(number), "child": {"repeat": "forever", "child": body}}
    return None


def _with_fallbacks(steps: list[Any], failures: Collection[str]) -> list[Any]:
    """Turn each `if` that is about a failure into a fallback: only trying can tell."""
    done: list[Any] = []
    for step in steps:
        head = str(step.get("if")) if isinstance(step, dict) else ""
        test, _, thing = head.rstrip(")").partition("(")
        if test == ON_FAILURE or test in failures:
            tried = step.get("else") or done[-1:]
            others = done if "else" in step else done[:-1]
            if not tried or (thing not in str(tried) and thing in str(others)):
                raise InvalidInputError(f"write the command to try, and then '{ON_FAILURE}: ...'")
            step = {"try": step.get("else") or [done.pop()], "else": step["then"]}
        done.append(step)
    return done
