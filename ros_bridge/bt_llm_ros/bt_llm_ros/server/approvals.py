"""Proposals that wait for the service ~/approve."""

import math
import threading
import time
import uuid
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from bt_llm_interfaces.srv import Approve

from bt_llm import Proposal
from bt_llm.robot_api import describe_proposal

_REMINDER_SECONDS = 1.0  # feedback can be lost, and a client can join late
_POLL_SECONDS = 0.05


@dataclass
class _Pending:
    proposal: Proposal
    text: str
    id: str = field(default_factory=lambda: uuid.uuid4().hex[:8])
    answered: threading.Event = field(default_factory=threading.Event)
    granted: bool = False
    announced: float = -math.inf


class Approvals:
    """Has one proposal at a time. An answer counts only with that proposal's id."""

    def __init__(self, node: Any, say: Callable[[str], None]) -> None:
        self._say = say
        self._last: _Pending | None = None
        node.create_service(Approve, "~/approve", self._answer)

    def ask(self, proposal: Proposal) -> bool:
        """Wait for the answer. This runs on its own thread, so it must not touch the node."""
        self._last = pending = _Pending(proposal, describe_proposal(proposal))
        while not proposal.withdrawn.is_set() and not pending.answered.wait(_POLL_SECONDS):
            pass
        return pending.granted

    def waiting(self) -> tuple[str, str] | None:
        """Return the id and the text of the proposal that waits, if one does."""
        return (pending.id, pending.text) if (pending := self._pending()) else None

    def reminder(self, task_id: str) -> tuple[str, str] | None:
        """Return the same at once and then every second. The first time, print it too."""
        pending = self._pending()
        if not pending or time.monotonic() - pending.announced < _REMINDER_SECONDS:
            return None
        if pending.announced == -math.inf:
            self._say(f"Task {task_id}:\n{pending.text}\nProposal {pending.id} waits for approval.")
        pending.announced = time.monotonic()
        return pending.id, pending.text

    def _pending(self) -> _Pending | None:
        last = self._last
        is_over = not last or last.answered.is_set() or last.proposal.withdrawn.is_set()
        return None if is_over else last

    def _answer(self, request: Any, response: Any) -> Any:
        pending = self._pending()
        if pending and pending.id == request.proposal_id:
            pending.granted, response.was_waiting = request.granted, True
            pending.answered.set()
        return response
