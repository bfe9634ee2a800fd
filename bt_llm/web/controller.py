"""The link between the page and the engine. Requests come on many threads; tasks run on one."""

import base64
import secrets
import shlex
from collections.abc import Callable, Mapping
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any

from bt_llm.engine.engine import Engine
from bt_llm.errors import Error, InvalidInputError, UnreachableError
from bt_llm.events import Event
from bt_llm.language.files.log_file import LogWriter
from bt_llm.language.trees import Tree
from bt_llm.language.trees.tree_file import parse_tree, read_arguments, tree_data
from bt_llm.reasoning.situation import Situation
from bt_llm.result import Result, result_of_error
from bt_llm.robots.simulator import Simulator
from bt_llm.runtime.execution.approval import Proposal
from bt_llm.web.feed import Feed
from bt_llm.web.pacing import ActionPacer, TickPacer

_POLL_SECONDS = 0.05


class Controller(Feed):
    """Runs the page's commands on an engine of its own."""

    commands = ("instruct", "open", "decide", "answer", "pause", "step", "stop", "move", "fail")

    def __init__(
        self,
        make_engine: Callable[..., Engine],
        start: Situation,
        simulator: Simulator | None,
        *,
        is_simulated: bool,
        log: str | None = None,
    ) -> None:
        super().__init__()
        self.result = Result(status="success")  # of the last task
        self._simulator, self._is_simulated = simulator, is_simulated
        self._log = None if log is None else LogWriter(log)  # for the page's own events too
        self._library = start.library
        self._movable = simulator and simulator.movable()
        self._keep(Event("start", 0, start.overview()))
        self._worker = ThreadPoolExecutor(1)
        self._is_busy = self._is_stopping = self._is_approved = False
        self._question: dict[str, str] | None = None  # an id, and what it is for
        self._reply: Future[Any] = Future()
        self._engine = make_engine(on_event=self._on_event, approve=self._approve, answer=self._ask)
        self._pacer = TickPacer() if is_simulated else ActionPacer(self._engine.hold)
        if len(self._engine.queue):
            self._is_busy = True
            self._worker.submit(self._offer_unfinished)

    def instruct(self, text: str) -> None:
        """Start a task from an instruction."""
        self.begin(text, {})

    def open(self, name: str, content: str, arguments: str) -> None:
        """Begin the tree in an uploaded file, whose `content` is in base64."""
        tree = self._library.converted(parse_tree(base64.b64decode(content), name))
        self.begin(tree, read_arguments(shlex.split(arguments), tree))

    def decide(self, id: str, granted: bool, paused: bool) -> None:
        """Grant or deny the approval with this id."""
        self._close_question(id, "approval", granted)
        if granted:
            self._pacer.pause(paused)

    def answer(self, id: str, text: str) -> None:
        """Answer the model's open question."""
        self._close_question(id, "answer", text)

    def pause(self, paused: bool) -> None:
        """Pause the task under way, or let it go on."""
        self._pacer.pause(paused and self._is_busy and not self._is_stopping)

    def step(self) -> None:
        """Take one step, and pause."""
        if self._is_busy and not self._is_stopping:
            self._pacer.pause(True, steps=1)

    def stop(self) -> None:
        """Cancel the task under way."""
        self._is_stopping = self._is_busy
        self._engine.cancel()
        self._pacer.pause(self._is_busy and not self._is_simulated)  # a simulator needs its tick

    def move(self, thing: str, place: str) -> None:
        """Move a thing in the simulator, unseen by the robot."""
        fact = self._require_simulator().move(thing, place)
        self._add_event("notice", text=f"You made {fact} true, and the robot has not seen that.")

    def fail(self) -> None:
        """Make the simulator's next action fail."""
        self._require_simulator().fail_next()
        self._add_event("notice", text="The next action that can fail will fail.")

    def begin(self, task: str | Tree, args: Mapping[str, Any]) -> None:
        """Start an instruction or a tree on the worker thread."""
        if self._is_busy:
            raise InvalidInputError("a task is under way; stop it first")
        self._is_busy, self._is_stopping, self._is_approved = True, False, False
        self._worker.submit(self._run_task, task, args)

    def close(self) -> None:
        """Stop any task, wait until the robot has stopped, and close the engine."""
        self.handle("stop", {})
        self._worker.shutdown()
        self._engine.close()
        if self._log:
            self._log.close()

    def _run_task(self, task: str | Tree, args: Mapping[str, Any]) -> None:
        if isinstance(task, Tree):
            self._add_event("task", text=task.instruction or task.source)
        try:
            if isinstance(task, Tree) and not (report := self._engine.check(task, args)):
                self._add_event("tree", tree=tree_data(task), verdict=str(report))
                raise InvalidInputError(str(report))
            self.result = self._engine.run(task, args, before_tick=self._before_tick)
        except Exception as error:  # the page is where the person is looking
            known = error if isinstance(error, Error) else Error(f"error: {error!r}")
            self.result = result_of_error(known)
            if not (isinstance(error, UnreachableError) and self._events[-1].kind == "result"):
                self._add_event("result", status=self.result.status, reason=self.result.reason)
        self._become_idle()

    def _offer_unfinished(self) -> None:
        """Offer each task that the state has kept, until one stays unanswered or is stopped."""
        queue = self._engine.queue
        while not self._is_stopping and (
            ended := queue.run_next(before_tick=self._before_tick, ask=self._approve)
        ):
            self.result = ended[1]
        self._become_idle()

    def _become_idle(self) -> None:
        with self._changed:
            self._is_busy = self._is_stopping = False
            self._pacer.pause(False)
            self._changed.notify_all()

    def _before_tick(self) -> None:
        self._pacer.before_tick()
        if self._is_stopping:  # a run forgets a cancel from before it began
            self._engine.cancel()

    def _on_event(self, event: Event) -> None:
        if self._is_busy:
            self._pacer.on_event(event)
        with self._changed:
            self._keep(event)
            if self._log:
                self._log.write(event)

    def _add_event(self, kind: str, **data: Any) -> None:
        self._on_event(Event(kind, self._events[-1].time, data))

    def _controls(self) -> dict[str, Any]:
        return {
            "busy": self._is_busy,
            "stopping": self._is_stopping,
            "paused": self._pacer.is_paused,
            "question": self._question,
            "movable": self._movable,
        }

    def _approve(self, proposal: Proposal) -> bool:
        """Ask the page: once for a task on a simulator, and for each tree on any other robot."""
        if not (self._is_approved and self._is_simulated):
            self._is_approved = self._await("approval", proposal.withdrawn.is_set) is True
        return self._is_approved

    def _ask(self, question: str) -> str | None:
        return self._await("answer", lambda: self._is_stopping) or None

    def _await(self, wanted: str, is_withdrawn: Callable[[], bool]) -> Any:
        """Put a question to the page, and return its reply, or None once it is withdrawn."""
        question, reply = {"id": secrets.token_hex(8), "wants": wanted}, Future[Any]()
        with self._changed:
            self._question, self._reply = question, reply
            self._changed.notify_all()
            while not reply.done() and not is_withdrawn():
                self._changed.wait(_POLL_SECONDS)
            self._question = None if self._question is question else self._question
            self._changed.notify_all()
        return reply.result() if reply.done() else None

    def _close_question(self, id: str, wanted: str, reply: Any) -> None:
        """Deliver the reply by the question's id, so that a late yes approves nothing newer."""
        if self._question != {"id": id, "wants": wanted}:
            raise InvalidInputError("that question is no longer open")
        self._question = None
        self._reply.set_result(reply)

    def _require_simulator(self) -> Simulator:
        if not self._simulator:
            raise InvalidInputError("only the built-in simulator can be upset")
        return self._simulator
