"""The link between the page and the engine. Requests come on many threads; tasks run on one."""

import secrets
from collections.abc import Callable, Mapping
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any, TypeVar

from bt_llm.engine.conversation import check_instruction
from bt_llm.engine.engine import Engine
from bt_llm.errors import Error, InvalidInputError, PlanningError, UnreachableError
from bt_llm.events import Event
from bt_llm.language.files.log_file import LogWriter
from bt_llm.language.trees import Tree
from bt_llm.language.trees.tree_file import tree_data
from bt_llm.reasoning.situation import Situation
from bt_llm.result import STOPPED_BY_THE_USER, Result, result_of_error
from bt_llm.robots.simulator import Simulator
from bt_llm.runtime.execution.approval import Proposal
from bt_llm.web.breakpoints import Breakpoints, read_path
from bt_llm.web.feed import Feed, call_with
from bt_llm.web.pacing import ActionPacer, TickPacer
from bt_llm.web.upsets import Upsets
from bt_llm.web.workbench import Workbench, read_draft, without_engine_steps

T = TypeVar("T")
_POLL_SECONDS = 0.05


class Controller(Feed):
    """Runs the page's commands on an engine of its own."""

    commands = (
        *("instruct", "run", "again", "decide", "answer"),
        *("pause", "step", "stop", "breakpoint", "force"),
    )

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
        self._is_simulated = is_simulated
        self._log = None if log is None else LogWriter(log)  # for the page's own events too
        self.last_task: tuple[Tree, Mapping[str, Any]] | None = None
        self._workbench, self._breakpoints = Workbench(self, start), Breakpoints()
        self._movable = simulator and simulator.movable()
        self._keep(Event("start", 0, start.overview()))
        self._worker = ThreadPoolExecutor(1)
        self._is_busy = self._is_stopping = self._is_approved = self._has_a_result = False
        self._has_ticked = False
        self._question: dict[str, str] | None = None  # an id, and what it is for
        self._reply: Future[Any] = Future()
        self._engine = make_engine(on_event=self._on_event, approve=self._approve, answer=self._ask)
        self._upsets = Upsets(simulator, self._engine.tell, self._notify) if simulator else None
        self._pacer = TickPacer() if is_simulated else ActionPacer(self._engine.hold)
        if len(self._engine.queue):
            self._is_busy = True
            self._worker.submit(self._offer_unfinished)

    def handle(self, command: str, fields: Mapping[str, Any]) -> Mapping[str, Any]:
        # Without the lock, as these wait for the engine, and Stop must get through meanwhile.
        for helper in (self._workbench, self._upsets):
            if helper and command in helper.commands:
                return call_with(getattr(helper, command), fields) or {}
        return super().handle(command, fields)

    def instruct(self, text: str) -> None:
        """Start a task from an instruction."""
        check_instruction(text)  # here, or it would count as the last task's outcome
        self.begin(text, {})

    def run(self, tree: dict[str, Any], args: dict[str, Any]) -> None:
        """Start the editor's tree."""
        self.begin(read_draft(tree), args)

    def again(self) -> None:
        """Start the last task's tree once more, with its breakpoints."""
        if not self.last_task:
            raise InvalidInputError("there is no tree yet")
        breakpoints = self._breakpoints
        self.begin(without_engine_steps(self.last_task[0]), self.last_task[1])
        self._breakpoints = breakpoints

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
        self._breakpoints.reached = None
        self._pacer.pause(paused and self._is_busy and not self._is_stopping)

    def step(self) -> None:
        """Take one step, and pause."""
        if self._is_busy and not self._is_stopping:
            self._breakpoints.reached = None
            self._pacer.pause(True, steps=1)

    def breakpoint(self, path: list[int], on: bool) -> None:
        """Pause whenever the node at this path starts, or no longer."""
        self._breakpoints.set(read_path(path), on)

    def stop(self) -> None:
        """Cancel the task under way."""
        self._is_stopping = self._is_busy
        self._engine.cancel()
        self._pacer.pause(self._is_busy and not self._is_simulated)  # a simulator needs its tick

    def force(self, path: list[int], succeeds: bool) -> None:
        """Have a node of the task under way end so at its next tick."""
        if not self._is_busy:
            raise InvalidInputError("no task is under way")
        self._engine.force(read_path(path), succeeds)
        self._notify(f"The node will {'succeed' if succeeds else 'fail'} at its next tick.")

    def begin(self, task: str | Tree, args: Mapping[str, Any]) -> None:
        """Start an instruction or a tree on the worker thread."""
        self._become_busy()
        self._is_approved, self._breakpoints = False, Breakpoints()
        self.last_task = None if isinstance(task, str) else (task, args)
        self._worker.submit(self._run_task, task, args)

    def belief(self) -> dict[str, Any]:
        """Return what the robot believes."""
        return self._engine.belief()

    def between_tasks(self, work: Callable[[Engine], T]) -> Future[T]:
        """Have the engine's thread do something, or raise if a task occupies it."""
        with self._changed:
            self._require_idle()
            return self._worker.submit(work, self._engine)

    def think(self, work: Callable[[Engine], T]) -> T:
        """Return the result of work for which the engine is busy, and which Stop can end."""

        def unless_stopped() -> T:
            if self._is_stopping:  # the engine forgets a cancel from before the work began
                raise PlanningError(STOPPED_BY_THE_USER)
            return work(self._engine)

        with self._changed:
            self._become_busy()
            self._changed.notify_all()
        try:
            return self._worker.submit(unless_stopped).result()
        finally:
            self._progress = None
            self._become_idle()

    def close(self) -> None:
        """Stop any task, wait until the robot has stopped, and close the engine."""
        self.handle("stop", {})
        self._worker.shutdown()
        self._engine.close()
        if self._log:
            self._log.close()

    def _run_task(self, task: str | Tree, args: Mapping[str, Any]) -> None:
        self._has_a_result = self._has_ticked = False
        if isinstance(task, Tree):
            self._add_event("task", text=task.instruction or f"Run {task.source}")
        try:
            if isinstance(task, Tree) and not (report := self._engine.check(task, args)):
                self._add_event("tree", tree=tree_data(task), verdict=str(report))
                raise InvalidInputError(str(report))
            self.result = self._engine.run(task, args, before_tick=self._before_tick)
        except Exception as error:  # the page is where the person is looking
            known = error if isinstance(error, Error) else Error(f"error: {error!r}")
            self.result = result_of_error(known)
            if not (isinstance(error, UnreachableError) and self._has_a_result):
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

    def _require_idle(self) -> None:
        if self._is_busy:
            raise InvalidInputError("a task is under way; wait for it, or stop it")

    def _become_busy(self) -> None:
        self._require_idle()
        self._is_busy, self._is_stopping = True, False

    def _become_idle(self) -> None:
        with self._changed:
            self._is_busy = self._is_stopping = False
            self.pause(False)
            self._changed.notify_all()

    def _before_tick(self) -> None:
        self._pacer.before_tick()
        if self._is_stopping:  # a run forgets a cancel from before it began
            self._engine.cancel()

    def _on_event(self, event: Event) -> None:
        if self._is_busy:
            self._pacer.on_event(event)
        with self._changed:
            self._has_ticked |= event.kind == "tree"
            self._has_a_result |= event.kind == "result"
            if event.kind in ("proposal", "tree") and not self.last_task:
                self.last_task = read_draft(event.data["tree"]), {}
            if not self._is_stopping and self._breakpoints.is_reached_by(event):
                self._pacer.pause(True)
            self._keep(event)
            if self._log:
                self._log.write(event)

    def _notify(self, text: str) -> None:
        self._add_event("notice", text=text)

    def _add_event(self, kind: str, **data: Any) -> None:
        self._on_event(Event(kind, self._time(), data))

    def _controls(self) -> dict[str, Any]:
        return {
            "busy": self._is_busy,
            "stopping": self._is_stopping,
            "paused": self._pacer.is_paused,
            "question": self._question,
            "movable": self._movable,
            "simulated": self._is_simulated,
            "has_a_tree": bool(self.last_task),
            "breakpoints": self._breakpoints.paths,
            "reached": self._breakpoints.reached,
        }

    def _approve(self, proposal: Proposal) -> bool:
        """Ask the page: once for a task on a simulator, and for each tree on any other robot."""
        if not (self._is_approved and self._has_ticked and self._is_simulated):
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
