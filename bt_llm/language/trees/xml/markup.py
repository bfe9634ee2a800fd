"""Parsing XML text into elements with their lines, as leniently as BehaviorTree.CPP does."""

import re
from dataclasses import dataclass, field
from xml.parsers import expat

from bt_llm.errors import InvalidInputError
from bt_llm.language.files.documents import MAX_DEPTH, MAX_VALUES
from bt_llm.language.names import normalize_name

# The library's parser takes what a strict one refuses: text before the root or the declaration,
# `--` in a comment, and a bare & or < in a value. Its users' scripts are full of the last two.
_VALUE = r"""("[^"]*"|'[^']*')"""
_COMMENT = r"<!--.*?(?:-->|\Z)|<\?.*?(?:\?>|\Z)"
_TAG = rf"""<[\w:.-]+(?:\s+[^\s=<>"']+\s*=\s*{_VALUE})+"""
_BARE_AMPERSAND = re.compile(r"&(?!(?:lt|gt|amp|quot|apos|#\d+|#x[\da-fA-F]+);)")
_ESCAPES = str.maketrans({"<": "&lt;", "\n": "&#10;", "\t": "&#9;"})


@dataclass
class Element:
    """An element, and the file and line at which it starts."""

    tag: str
    attributes: dict[str, str]
    where: str
    children: list["Element"] = field(default_factory=list)
    text: str = ""


def parse_xml(text: str, source: str) -> Element:
    """Return the root element. A document type is refused, so no entity is ever expanded."""
    parser, count = expat.ParserCreate(), 0
    stack = [Element("", {}, source)]

    def here() -> str:
        return f"{source}:{parser.CurrentLineNumber}"

    def start(tag: str, attributes: dict[str, str]) -> None:
        nonlocal count
        if (count := count + 1 + len(attributes)) > MAX_VALUES:
            raise InvalidInputError(
                f"{source}: it holds more than the limit of {MAX_VALUES:,} values"
            )
        if len(stack) > MAX_DEPTH + 2:  # besides <root> and <BehaviorTree>
            raise InvalidInputError(
                f"{here()}: it nests deeper than the limit of {MAX_DEPTH} levels"
            )
        stack[-1].children.append(element := Element(normalize_name(tag), attributes, here()))
        stack.append(element)

    def add_text(piece: str) -> None:
        stack[-1].text = (stack[-1].text + piece)[:1000]  # it is only ever a description

    def refuse_doctype(*_: object) -> None:
        raise InvalidInputError(f"{here()}: a DOCTYPE is not allowed, as it can define entities")

    parser.StartElementHandler, parser.EndElementHandler = start, lambda tag: stack.pop()
    parser.CharacterDataHandler, parser.StartDoctypeDeclHandler = add_text, refuse_doctype
    try:
        parser.Parse(_strict(text), True)
    except expat.ExpatError as error:
        cause = expat.ErrorString(error.code)
        raise InvalidInputError(f"{source}:{error.lineno}: not valid XML: {cause}") from None
    return stack[0].children[0]


def _strict(text: str) -> str:
    """Return the text as a strict parser takes it, with every element on the line that it had."""

    def lines_of(match: re.Match[str]) -> str:
        return "\n" * match[0].count("\n")

    def rewritten(match: re.Match[str]) -> str:
        if match[0][1] in "!?":
            return lines_of(match)
        return re.sub(_VALUE, lambda x: x[0].translate(_ESCAPES) + lines_of(x), match[0])

    text = re.sub(r"\A[^<]+(?=<)", lines_of, re.sub(r"\r\n?", "\n", text))
    text = _BARE_AMPERSAND.sub("&amp;", text)
    return re.sub(f"{_COMMENT}|{_TAG}", rewritten, text, flags=re.DOTALL)
