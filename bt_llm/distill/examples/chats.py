"""Training examples as chats, in the form in which the student is later prompted."""

from typing import Any

from bt_llm.language.domains import Example
from bt_llm.llm.model import Message
from bt_llm.planners.chat import prompt
from bt_llm.planners.formats import distilled
from bt_llm.reasoning.situation import Situation

Chat = list[Message]


def task_chat(situation: Situation, example: Example) -> Chat:
    """Return the chat in which the example's instruction is answered by its plan."""
    asked = distilled.learnt_scene_text(situation) + prompt.question(example.instruction)
    return [*distilled.FOR_TASKS, *prompt.as_messages([(asked, prompt.answer(example))])]


def repair_chat(asked: str, answer: dict[str, Any]) -> Chat:
    """Return the chat in which a failure is answered by a replacement."""
    return [*distilled.FOR_REPAIRS, *prompt.as_messages([(asked, answer)])]
