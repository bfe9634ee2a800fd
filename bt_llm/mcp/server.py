"""The tools that an agent gets."""

import asyncio
import json
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Annotated, Any

import anyio
from mcp.server.mcpserver import Context, MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from mcp.types import CallToolResult, InputRequiredResult, TextContent, ToolAnnotations
from pydantic import Field

from bt_llm.errors import Error, InvalidInputError
from bt_llm.exchange.text import draw_tree
from bt_llm.language.files.documents import MAX_BYTES, from_mapping
from bt_llm.language.files.schemas import VERSION
from bt_llm.language.trees import Tree
from bt_llm.language.trees.tree_file import read_tree
from bt_llm.mcp import approval
from bt_llm.mcp.session import AgentSession

_INSTRUCTIONS = (
    "These tools drive one robot. Call describe_robot and get_belief, write a tree of goals, and "
    "give it to run_tree. Every tree is verified first, and a person approves it before a real "
    "robot moves. A task is done only if its status is success. If the user's words could mean "
    "several things, ask them."
)
_STOP_SECONDS = 15

TreeData = Annotated[
    dict[str, Any], Field(description='{"root": NODE}, as describe_robot explains')
]
Arguments = Annotated[dict[str, Any] | None, Field(description="For the tree's params, if any")]
# Clients commonly give up on a call after a minute.
Wait = Annotated[
    float, Field(ge=0, le=50, description="Return after this long, though the task goes on")
]
Reply = CallToolResult | InputRequiredResult


class Tools:
    """Each public method is a tool, and its docstring is what the agent reads."""

    def __init__(self, session: AgentSession, manual: str) -> None:
        self._session, self._manual = session, manual

    async def describe_robot(self) -> str:
        """Explain how to write a tree, and list the robot's predicates, skills and subtrees."""
        return self._manual

    async def get_belief(self) -> dict[str, Any]:
        """List the things, the facts that the robot believes true, and those that are unknown.

        Every other fact is believed false.
        """
        with _reported():
            return await anyio.to_thread.run_sync(self._session.belief)

    async def check_tree(self, tree: TreeData, args: Arguments = None) -> dict[str, Any]:
        """Verify a tree without moving, and draw it with the steps that the engine has worked out.

        It can run if the verdict is proved or depends. Otherwise the reason says what is wrong.
        """
        try:
            parsed = _read(tree)
        except InvalidInputError as error:
            return {"verdict": "refuted", "reason": str(error)}
        with _reported():
            checking = self._session.between_tasks(lambda engine: engine.check(parsed, args))
            report = await asyncio.wrap_future(checking)
        found = {"reason": report.reason, "depends_on": report.depends_on, "notes": report.notes}
        return {"verdict": report.verdict, **found, "steps": draw_tree(report.tree)}

    async def run_tree(
        self, context: Context, tree: TreeData, args: Arguments = None, wait_seconds: Wait = 30
    ) -> Reply:
        """Verify a tree and run it on the robot. Until the state is ended, call get_progress."""
        if not approval.take_answer(self._session, context):
            try:
                self._session.start(_read(tree), args or {})
            except InvalidInputError as error:
                return _not_started(error)
        return await self._follow(context, wait_seconds)

    async def run_instruction(
        self, context: Context, instruction: str, wait_seconds: Wait = 30
    ) -> Reply:
        """Have the server's own language model write the tree, and run it.

        Prefer run_tree: this loads a second model, which may take minutes at first.
        """
        if not approval.take_answer(self._session, context):
            try:
                self._session.start(instruction, {})
            except InvalidInputError as error:
                return _not_started(error)
        return await self._follow(context, wait_seconds)

    async def get_progress(self, context: Context, wait_seconds: Wait = 30) -> Reply:
        """Wait for the task to end, and return what has happened since the last reply."""
        approval.take_answer(self._session, context)
        return await self._follow(context, wait_seconds)

    async def stop(self) -> CallToolResult:
        """Stop the robot and cancel the task. Heed may_be_moving in the reply."""
        self._session.handle("stop", {})
        with anyio.move_on_after(_STOP_SECONDS):
            while self._session.is_busy:
                await anyio.sleep(approval.POLL_SECONDS)
        return _reply(self._session.progress(), is_error=False)

    async def _follow(self, context: Context, seconds: float) -> Reply:
        """Wait for the task's end. A call that the client cancels stops the robot."""
        end = anyio.current_time() + seconds
        try:
            while self._session.is_busy:
                if question := await approval.ask_if_due(self._session, context):
                    return question
                if anyio.current_time() >= end:
                    break
                await anyio.sleep(approval.POLL_SECONDS)
        except BaseException:
            self._session.handle("stop", {})
            raise
        progress = self._session.progress()
        return _reply(progress, is_error=progress.get("status", "success") != "success")


def make_server(tools: Tools) -> MCPServer:
    """Return a server with the tools, each marked by whether it can move the robot."""
    server = MCPServer("bt-llm", instructions=_INSTRUCTIONS, log_level="WARNING")
    for reading in (tools.describe_robot, tools.get_belief, tools.check_tree, tools.get_progress):
        server.add_tool(reading, annotations=ToolAnnotations(read_only_hint=True))
    for moving in (tools.run_tree, tools.run_instruction):
        server.add_tool(moving, annotations=ToolAnnotations(destructive_hint=True))
    server.add_tool(
        tools.stop, annotations=ToolAnnotations(destructive_hint=False, idempotent_hint=True)
    )
    return server


def _read(data: Mapping[str, Any]) -> Tree:
    """Read an agent's tree. All of it is a model's work, whatever its nodes claim."""
    if len(json.dumps(data)) > MAX_BYTES:
        raise InvalidInputError(f"the tree is over the limit of {MAX_BYTES:,} characters")
    return read_tree(from_mapping({"version": VERSION, **data}, "the tree"), by="model")


def _not_started(error: InvalidInputError) -> CallToolResult:
    return _reply(
        {"state": "not_started", "status": "invalid", "reason": str(error)}, is_error=True
    )


def _reply(data: dict[str, Any], *, is_error: bool) -> CallToolResult:
    text = TextContent(type="text", text=json.dumps(data, ensure_ascii=False))
    return CallToolResult(content=[text], structured_content=data, is_error=is_error)


@contextmanager
def _reported() -> Iterator[None]:
    """Pass our errors on to the agent. The SDK hides the message of any other kind."""
    try:
        yield
    except Error as error:
        raise ToolError(str(error)) from None
