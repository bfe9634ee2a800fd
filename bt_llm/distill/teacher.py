"""The teacher model, with its replies kept on disk, so that a run replays to where it stopped."""

import hashlib
import json
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from bt_llm.errors import InvalidInputError, RefusedError
from bt_llm.llm.model import Message, Model, ModelReply, ModelRequest
from bt_llm.planners.chat.replies import json_of
from bt_llm.planners.chat.reply_schema import TEXT, record

FewShot = Iterable[tuple[str, Iterable[str]]]  # questions, each with the list that answers it


class Teacher:
    """A model with a cache in `file`. `last` is its latest exchange; `calls` counts the misses."""

    def __init__(self, model: Model, name: str, file: Path) -> None:
        self.last: tuple[ModelRequest, ModelReply] | None = None
        self.calls = 0
        self._model = model
        self._name = name
        self._file = file
        self._replies: dict[str, ModelReply] = {}
        for line in file.read_bytes().splitlines() if file.exists() else ():
            with suppress(ValueError, TypeError):  # an interruption may have torn it
                key, text, cut_off = json.loads(line)
                self._replies[key] = ModelReply(text, cut_off)

    def reply(self, request: ModelRequest) -> ModelReply:
        """Return the reply that is on disk, or else ask the model and store its reply."""
        asked = json.dumps([self._name, request.messages, request.schema])
        key = hashlib.sha256(asked.encode()).hexdigest()
        if key not in self._replies:
            self.calls += 1
            self._replies[key] = reply = self._model.reply(request)
            with self._file.open("a", encoding="ascii") as file:
                file.write("\n" + json.dumps([key, reply.text, reply.cut_off]))
        self.last = request, self._replies[key]
        return self._replies[key]

    def ask_for_list(self, job: str, shots: FewShot, question: str, count: int) -> list[str]:
        """Return up to `count` distinct answers to the question; none if the reply is unfit."""
        preamble = [Message(role="system", content=job + ' Reply in JSON: {"list": [TEXT, ...]}.')]
        for asked, texts in shots:
            answer = json.dumps({"list": list(texts)}, ensure_ascii=False)
            preamble.append(Message(role="user", content=asked))
            preamble.append(Message(role="assistant", content=answer))
        schema = record(list={"type": "array", "items": TEXT, "minItems": count, "maxItems": count})
        match json_reply(self, ModelRequest(tuple(preamble), "", question, schema)):
            case {"list": list(texts)}:
                lines = (" ".join(text.split()) for text in texts if isinstance(text, str))
                return list(dict.fromkeys(filter(None, lines)))[:count]
        return []


def json_reply(model: Model, request: ModelRequest) -> object:
    """Return the reply as JSON, or None if it is filtered or no JSON. Other errors are raised."""
    with suppress(RefusedError):
        reply = model.reply(request)
        with suppress(InvalidInputError):
            return json_of(reply)
    return None
