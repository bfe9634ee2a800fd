"""Asking the person behind an agent for approval, by elicitation. No tool can give it."""

from contextlib import suppress
from dataclasses import replace
from typing import Any

import anyio
from mcp import MCPError, types
from mcp.server.mcpserver import Context
from mcp.types.version import MODERN_PROTOCOL_VERSIONS

from bt_llm.errors import InvalidInputError
from bt_llm.exchange.text import draw_tree, printable
from bt_llm.language.trees import Iteration, Node
from bt_llm.mcp.session import AgentSession
from bt_llm.runtime.execution.approval import Proposal

POLL_SECONDS = 0.02
_KEY = "approval"
_MAX_LINES = 60
# A required tick, and not just the form's own button, since a client may accept an empty form.
_FORM = {
    "type": "object",
    "properties": {"approve": {"type": "boolean", "title": "Let the robot move", "default": False}},
    "required": ["approve"],
}
_CANNOT_ASK = (
    "This client cannot ask its user, and only a person can approve. They can start "
    "`bt-llm mcp` with --page, and approve there."
)


async def ask_if_due(session: AgentSession, context: Context) -> types.InputRequiredResult | None:
    """Put an open proposal to the person.

    Up to 2025 the protocol has the server send a request. Since then the tool returns the question,
    and is called again with the answer, which `take_answer` hears.
    """
    if session.has_a_page or not (due := session.open_proposal()):
        return None
    id_, message = due[0], _message(due[1])
    if not _can_ask(context):
        session.say(_CANNOT_ASK)
        _decide(session, id_, None)
        return None
    if context.protocol_version in MODERN_PROTOCOL_VERSIONS:
        form = types.ElicitRequestFormParams(message=message, requested_schema=_FORM)
        request = types.ElicitRequest(params=form)
        return types.InputRequiredResult(input_requests={_KEY: request}, request_state=id_)
    answer = None
    async with anyio.create_task_group() as group:
        group.start_soon(_cancel_once_withdrawn, due[1], group.cancel_scope)
        with suppress(MCPError):
            answer = await context.session.elicit_form(message, _FORM, context.request_id)
        group.cancel_scope.cancel()
    _decide(session, id_, answer)
    return None


def take_answer(session: AgentSession, context: Context) -> bool:
    """Hear the answer that a call brings back. Return whether it is such a repeated call."""
    if context.request_state is None:  # the SDK seals it, so only a question of ours has one
        return False
    _decide(session, context.request_state, (context.input_responses or {}).get(_KEY))
    return True


def _can_ask(context: Context) -> bool:
    means = (context.client_capabilities or types.ClientCapabilities()).elicitation
    return means is not None and (means.form is not None or means.url is None)


def _decide(session: AgentSession, id_: str, answer: Any) -> None:
    is_accepted = isinstance(answer, types.ElicitResult) and answer.action == "accept"
    granted = is_accepted and (answer.content or {}).get("approve") is True
    with suppress(InvalidInputError):  # the question has been withdrawn
        session.handle("decide", {"id": id_, "granted": granted, "paused": False})


async def _cancel_once_withdrawn(proposal: Proposal, scope: anyio.CancelScope) -> None:
    while not proposal.withdrawn.is_set():
        await anyio.sleep(POLL_SECONDS)
    scope.cancel()


def _message(proposal: Proposal) -> str:
    """Return the question in the engine's own words. The agent's titles are left out."""
    steps = draw_tree(
        replace(proposal.tree, instruction=None, root=_untitled(proposal.tree.root))
    ).splitlines()
    if len(steps) > _MAX_LINES:
        steps[_MAX_LINES:] = [f"... and {len(steps) - _MAX_LINES} more nodes"]
    said = {
        "Why it asks": proposal.cause,
        "Task": proposal.understood,
        "Moves": "; ".join(proposal.moved or ()),
        "Leaves changed": "; ".join(proposal.changed or ()),
        "Check": proposal.verdict,
        "Warnings": "; ".join(proposal.notes),
    }
    lines = [f"{title}: {printable(text)}" for title, text in said.items() if text]
    return "\n".join(["May the robot move?", *lines, "", *steps])


def _untitled(node: Node) -> Node:
    if isinstance(node, Iteration):
        node = replace(node, template=_untitled(node.template))
    name = node.name if node.by == "engine" else None
    return replace(node, name=name, children=tuple(map(_untitled, node.children)))
