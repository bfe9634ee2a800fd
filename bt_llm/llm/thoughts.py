"""Separates a model's answer from its thoughts, where the server sends both as one text."""

import json
import re
from collections.abc import Iterable

_NAMES = ("think", "thinking", "thought", "reason", "reasoning", "seed:think", "mm:think")
_THOUGHT_TAGS = {
    **{f"<{name}>": f"</{name}>" for name in _NAMES},
    "[THINK]": "[/THINK]",  # Mistral
    "◁think▷": "◁/think▷",  # Kimi
    "<|open|>think<|sep|>": "<|close|>think<|sep|>",  # Kimi K3
    "<|START_THINKING|>": "<|END_THINKING|>",  # Command
    "<|inner_prefix|>": "<|inner_suffix|>",  # Apertus
    "<|begin_of_thought|>": "<|end_of_thought|>",
    "<|channel>": "<channel|>",  # Gemma 4
    "<|channel|>analysis": "<|channel|>final<|message|>",  # gpt-oss
}
_ANSWER_TAGS = {
    "<answer>": "</answer>",
    "<response>": "</response>",
    "<|open|>response<|sep|>": "<|close|>response<|sep|>",
    "<|START_RESPONSE|>": "<|END_RESPONSE|>",
    "<|START_TEXT|>": "<|END_TEXT|>",
    "<|begin_of_solution|>": "<|end_of_solution|>",
    "[BEGIN FINAL RESPONSE]": "[END FINAL RESPONSE]",  # Apriel
    "assistantfinal": "<|return|>",  # gpt-oss; the first is from a server that drops special tokens
}
_ANSWER_LEADS = ("Here is my response:", "Here's my response:")  # Granite, which marks no end


def _any_of(marks: Iterable[str]) -> re.Pattern[str]:
    return re.compile("|".join(map(re.escape, marks)), re.IGNORECASE)


_THOUGHTS_START = _any_of(_THOUGHT_TAGS)
_THOUGHTS_END = _any_of(_THOUGHT_TAGS.values())
_ANSWER_START = _any_of([*_ANSWER_TAGS, *_ANSWER_LEADS])
_ANSWER_END = _any_of(_ANSWER_TAGS.values())
_STARTS_AS_CODE = re.compile(r"\s*(\{|```|# |def |assert |\w+\()")


def answer_in(text: str) -> str | None:
    """Return what follows the model's thoughts, or None if it wrote nothing but thoughts.

    Thoughts need no opening tag, because many chat templates put that in the prompt. They may
    mention a closing tag, so the last one counts, unless it is inside a string of a JSON answer.
    """
    for start in (0, *(tag.end() for tag in _THOUGHTS_END.finditer(text))):
        if _is_json(answer := text[start:]):
            return answer
    if _THOUGHTS_START.search(answer) or (start and not answer.strip()):
        return None
    *before, answer = _ANSWER_START.split(answer)
    return _ANSWER_END.split(answer)[0] if before or start else answer


def may_start_with_thoughts(text: str) -> bool:
    """Tell whether an unfinished reply starts with anything but JSON or a program."""
    return not _STARTS_AS_CODE.match(text)


def ends_thoughts(text: str) -> bool:
    """Tell whether a text ends with a tag that closes thoughts."""
    return text.rstrip().endswith(tuple(_THOUGHT_TAGS.values()))


def is_bare_answer(text: str) -> bool:
    """Tell whether a text is one JSON object or one word, which no thoughts are."""
    return text.strip(" \n.").isalpha() or (text.lstrip().startswith("{") and _is_json(text))


def _is_json(text: str) -> bool:
    try:
        json.loads(text)
    except (ValueError, RecursionError):
        return False
    return True
