"""Showing a run in the terminal, from its events alone."""

import time
from collections.abc import Mapping
from typing import Any, TextIO

from rich.console import Console
from rich.live import Live
from rich.table import Table
from rich.text import Text

from bt_llm.events import Event
from bt_llm.exchange.text import NodeView, printable, result_notes, rows, view_of
from bt_llm.language.trees.labels import call_text
from bt_llm.language.trees.tree_file import node_from
from bt_llm.llm.model import Progress
from bt_llm.terminal.progress import OccasionalLines, bar, progress_line

_MARKS = {
    "idle": ("·", "dim"),
    "running": ("▶", "bold yellow"),
    "recovering": ("↻", "bold cyan"),
    "success": ("✓", "green"),
    "failure": ("✗", "red"),
    "halted": ("■", "magenta"),
}
_SCORES = ("say", "can", "combined")
_BAR_WIDTH = 8
_FEEDBACK_SECONDS = 5  # between its lines, where nothing is redrawn
_SECONDS_PER_ACTION = 0.25  # with `pace`, since a simulator is too fast to watch


class TerminalView:
    """Redraws the tree in place on a terminal, and prints one line per action anywhere else."""

    def __init__(self, file: TextIO, *, animate: bool, pace: bool) -> None:
        self._console = Console(file=file, highlight=False, markup=False, emoji=False)
        self._can_redraw = self._console.is_terminal and not self._console.is_dumb_terminal
        self._animate = animate and self._can_redraw
        self._pace = pace
        self._live: Live | None = None
        self._root: NodeView | None = None
        self._is_tree_live = False
        self._progress: Progress | None = None  # of the model, while that is on the screen
        self._progress_lines = OccasionalLines()
        self._feedback: dict[str, str] = {}  # of each action under way
        self._feedback_due = 0.0
        self._is_talking = False  # one line stands for a run of questions to the model
        self.is_asking = False  # a proposal is waiting for approval

    def say(self, text: str, style: str = "") -> None:
        """Print a line above the live tree."""
        self._console.print(Text(printable(text), style), soft_wrap=True)

    def on_event(self, event: Event) -> None:
        """Print the event, or apply it to the tree on the screen."""
        data = event.data
        match event.kind:
            case "notice":
                self.say(data["text"], "dim")
            case "model_request" if not self._is_talking:
                self.say("Asking the model...", "dim")
            case "model_progress":
                return self._show_progress(Progress(**data))
            case "model_reply" | "result":
                self._show_progress(None)
            case "rejected":
                self.say(f"The gate sent the reply back: {data['reason']}", "yellow")
            case "planned" if data["restatement"]:
                self.say(f"The model's restatement: {data['restatement']}", "dim")
            case "understood":
                self.say(f"Understood: {data['text']}", "bold")
            case "remark":
                self.say(f"The {data['by']}: {data['text']}")
            case "scores":
                self._scores(data["step"], data["options"])
            case "round":
                self.finish()
            case "tree":
                self._root = view_of(node_from(data["tree"]["root"]))
                for rule in data["tree"].get("keep", ()):
                    self.say(f"A rule for the whole task: {rule}")
                self.say(f"The gate's verdict: {data['verdict']}")
                self._show_tree(True)
            case "proposal" | "decision":
                self.is_asking = event.kind == "proposal"
                self._show_tree(not self.is_asking)
            case "undone":
                self.say(f"Leaving {data['what']} undone: {data['reason']}", "yellow")
            case "things":
                self.say(f"New things: {', '.join(data['things'])}")
            case "replanned":
                self.say(f"The {data['by']} re-planned after {data['cause']}", "cyan")
            case "replaced":
                new = view_of(node_from(data["node"]))
                vars(self._find(data["path"])).update(vars(new))
            case "expanded":
                self._find(data["path"]).children = [view_of(node_from(data["how"]))]
            case "status":
                node = self._find(data["path"])
                node.status, node.reason = data["status"], data["reason"]
            case "feedback":
                self._show_feedback(event)
            case "action":
                self._feedback.pop(call_text(data["skill"], data["args"]), None)
                self._action(event)
        self._is_talking = event.kind in ("model_request", "model_reply", "notice") and (
            self._is_talking or event.kind == "model_request"
        )

    def ending(self, result: Mapping[str, Any]) -> None:
        """List what a run has left, from the data of its `result` event."""
        for line in result_notes(result):
            self.say(line, "yellow")

    def draw(self) -> None:
        """Print the whole tree once, as it stands."""
        for branch, node in rows(self._root) if self._root else ():
            self._console.print(_line(branch, node), soft_wrap=True)

    def finish(self) -> None:
        """Leave the whole tree on the screen as it ended."""
        self._progress = None
        self._show_tree(False)
        self.draw()
        self._root = None

    def _show_tree(self, is_wanted: bool) -> None:
        self._stop_live()
        self._is_tree_live = bool(is_wanted and self._animate and self._root)
        self._start_live()

    def _show_progress(self, progress: Progress | None) -> None:
        if self._can_redraw:
            self._progress = progress
            if bool(self._live) != bool(progress or self._is_tree_live):
                self._stop_live()
                self._start_live()
            elif self._live and progress:
                self._live.refresh()
        elif progress and self._progress_lines.is_due(progress):
            self.say(progress_line(progress, self._console.width).plain)

    def _stop_live(self) -> None:
        if self._live:
            self._live.stop()
            self._live = None

    def _start_live(self) -> None:
        if self._is_tree_live or self._progress:
            self._live = Live(console=self._console, get_renderable=self._frame, transient=True)
            self._live.start(refresh=True)

    def _action(self, event: Event) -> None:
        data = event.data
        if self._live and self._is_tree_live and self._pace and data["status"] == "running":
            self._live.refresh()
            time.sleep(_SECONDS_PER_ACTION)
        elif data["status"] != "running" and (
            not self._is_tree_live or data["status"] == "failure"
        ):
            ending = f"{data['status']} ({data['code']})" if data["code"] else data["status"]
            self.say(f"{event.time:7.1f} s  {call_text(data['skill'], data['args'])}: {ending}")

    def _show_feedback(self, event: Event) -> None:
        """Put it under the live tree, or else print a line now and then."""
        call, text = call_text(event.data["skill"], event.data["args"]), event.data["text"]
        is_due = call not in self._feedback or time.monotonic() > self._feedback_due
        self._feedback[call] = text
        if is_due and text and not self._is_tree_live:
            self._feedback_due = time.monotonic() + _FEEDBACK_SECONDS
            self.say(f"{event.time:7.1f} s  {call}: {text}", "dim")

    def _scores(self, step: int, options: list[dict[str, Any]]) -> None:
        table = Table(f"step {step}", *_SCORES, box=None, pad_edge=False)
        for option in options:
            bars = (_bar(option[key], max(each[key] for each in options)) for key in _SCORES)
            style = "bold" if option is options[0] else "dim"
            table.add_row(Text(printable(option["text"])), *bars, style=style)
        self._console.print(table)

    def _find(self, path: list[int]) -> NodeView:
        assert self._root is not None
        node = self._root
        for index in path:
            node = node.children[index]
        return node

    def _frame(self) -> Text:
        lines, progress = self._tree_lines() if self._is_tree_live else [], self._progress
        lines += [
            Text(printable(f"{x}: {text}"), "dim")
            for x, text in list(self._feedback.items())
            if text
        ]
        lines += [progress_line(progress, self._console.width)] if progress else []
        return Text("\n", no_wrap=True, overflow="ellipsis").join(lines)

    def _tree_lines(self) -> list[Text]:
        """Draw the tree. One taller than the window is folded, then cut around what is running."""
        root = self._find([])
        height = max(self._console.height - 2 - len(self._feedback), 1)
        shown = list(rows(root))
        if len(shown) > height:
            shown = list(rows(root, folded=True))
        running = [i for i, (_, node) in enumerate(shown) if node.status == "running"]
        start = max(0, min(max(running, default=0) - height // 2, len(shown) - height))
        return [_line(*row) for row in shown[start : start + height]]


def _line(branch: str, node: NodeView) -> Text:
    """Return a node's line. Only the deepest node that failed shows the reason."""
    mark, style = _MARKS[node.status]
    line = Text.assemble((branch, "dim"), (f"{mark} {node.text}", style))
    if node.reason and not any(child.status == "failure" for child in node.children):
        line.append(f"  {printable(node.reason)}", "red")
    return line


def _bar(value: float, greatest: float) -> Text:
    share = value / greatest if greatest > 0 else 0
    return Text(f"{bar(share, _BAR_WIDTH)} {value:.2g}", no_wrap=True)
