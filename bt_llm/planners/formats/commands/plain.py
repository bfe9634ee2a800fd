"""The format `commands` for an embedded model: the same reply as plain lines.

JSON's keys and punctuation are a large part of a short reply, and each token costs a pass.
"""

from dataclasses import replace
from typing import Any

from bt_llm.errors import InvalidInputError
from bt_llm.language.domains import Example
from bt_llm.llm.model import ModelReply, ModelRequest
from bt_llm.planners.chat.replies import content_of
from bt_llm.planners.formats.commands.format import MAX_LINES, Commands

_OR = "Or it means:"  # between two readings of a sentence


class PlainCommands(Commands):
    """The first line is the restatement, and each other is a command."""

    form = "Reply with a restatement on one line, and then a COMMAND on each line."

    def request(self) -> ModelRequest:
        lines = rf"(\n{self.line_pattern()}){{1,{MAX_LINES}}}"
        pattern = rf"[^\s{{][^\n]{{0,299}}{lines}(\n{_OR}{lines})?"
        return replace(super().request(), schema=None, pattern=pattern)

    def written(self, example: Example) -> str:
        plans = [example.plan] if isinstance(example.plan, list) else example.plan["readings"]
        readings = f"\n{_OR}\n".join(map("\n".join, plans))
        return f"{' '.join((example.restatement or example.instruction).split())}\n{readings}"

    def parse(self, reply: ModelReply) -> Any:
        if reply.text.startswith("{"):
            return super().parse(reply)
        restatement, _, rest = content_of(reply).strip().partition("\n")
        if not rest:
            raise InvalidInputError(
                "the reply needs a restatement, and then a command on each line"
            )
        plans = [reading.split("\n") for reading in rest.split(f"\n{_OR}\n")]
        return {"restatement": restatement, "plan": {"readings": plans} if plans[1:] else plans[0]}
