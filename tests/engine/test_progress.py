"""How far the model has got, in the events, the terminal and the log."""

import io

import pytest
from helpers import go

from bt_llm import load_log
from bt_llm.llm.model import Progress
from bt_llm.terminal.live import TerminalView
from bt_llm.testing import ScriptedModel


class Terminal(io.StringIO):
    def isatty(self):
        return True


def slow(request):
    for progress in (
        Progress(25, 100, 74.2),
        Progress(50, 100, 50),
        Progress(text="Go\x1b[2J\nto"),
    ):
        request.report(progress)
    return go("table")


def test_progress_is_an_event_that_no_log_keeps(kitchen, tmp_path):
    events, log = [], tmp_path / "run.jsonl"
    with kitchen(model=ScriptedModel([slow]), on_event=events.append, log=log) as engine:
        assert engine.run("go").model_calls == 1
    first = next(event for event in events if event.kind == "model_progress")
    assert first.data == {"read": 25, "total": 100, "seconds_left": 74.2, "text": ""}
    assert "model_progress" not in {event.kind for event in load_log(log)}


@pytest.mark.parametrize("animate", [True, False])
def test_a_terminal_shows_a_bar_and_then_the_reply_as_text(kitchen, monkeypatch, animate):
    monkeypatch.setenv("TERM", "xterm")
    view = TerminalView(screen := Terminal(), animate=animate, pace=False)
    kitchen(model=ScriptedModel([slow]), on_event=view.on_event).run("go")
    view.finish()
    shown = screen.getvalue()
    assert "█████··············· 25%, about 75 s left" in shown and "The model writes: Go" in shown
    assert "\x1b[2J" not in shown and shown.count("\x1b[?25l") == shown.count("\x1b[?25h")


def test_a_file_gets_a_line_now_and_then(kitchen):
    view = TerminalView(file := io.StringIO(), animate=True, pace=False)
    kitchen(model=ScriptedModel([slow]), on_event=view.on_event).run("go")
    (line,) = (line for line in file.getvalue().splitlines() if line.startswith("The model"))
    assert line.endswith("25%, about 75 s left")
