"""Asking a person at the terminal: for approval, and what an instruction means."""

import select
import sys
from collections.abc import Sequence

from bt_llm.events import Event, Listener
from bt_llm.exchange.text import draw_difference, draw_tree, printable
from bt_llm.runtime.execution.approval import Proposal

_POLL_SECONDS = 0.05


def ask_for_approval(proposal: Proposal) -> bool:
    """Show a proposal and ask for approval. No terminal, or a withdrawn proposal, means no."""
    print(describe(proposal), file=sys.stderr)
    if not sys.stdin or not sys.stdin.isatty():
        print(
            "There is no terminal to ask on, so the answer is no. "
            "--yes, or approve=True in Python, moves the robot without asking.",
            file=sys.stderr,
        )
        return False
    import termios

    termios.tcflush(sys.stdin, termios.TCIFLUSH)  # earlier typing must not count as an answer
    print("Run this on the robot? [y/N] ", end="", file=sys.stderr, flush=True)
    while not proposal.withdrawn.is_set():
        is_ready = select.select([sys.stdin], [], [], _POLL_SECONDS)[0]
        if is_ready and not proposal.withdrawn.is_set():
            return sys.stdin.readline().strip().lower() in ("y", "yes")
    return False


class Questions:
    """Puts a planner's questions to the user, with the options that their events carry."""

    def __init__(self, listener: Listener) -> None:
        self._listener = listener
        self._options: Sequence[str] = ()

    def on_event(self, event: Event) -> None:
        """Pass the event on, and remember the options of a question that is about to be asked."""
        self._listener(event)
        if event.kind == "question":
            self._options = event.data["options"]

    def ask(self, question: str) -> str | None:
        """Return the user's answer, or None without a terminal."""
        if not sys.stdin or not sys.stdin.isatty():
            return None
        options = [f"  {number}. {option}" for number, option in enumerate(self._options, 1)]
        prompt = "A number, your own words, or no: " if options else "Your answer: "
        lines = map(printable, [question, *options, prompt])
        print(*lines, sep="\n", end="", file=sys.stderr, flush=True)
        return sys.stdin.readline()


def describe(proposal: Proposal) -> str:
    """Draw the proposed tree, or a repair's cause and changes, and say it in plain sentences."""
    drawing = draw_tree(proposal.tree)
    if proposal.replaces:
        cause = printable(f"After {proposal.cause}, the model proposes:")
        drawing = f"{cause}\n{draw_difference(proposal.replaces, proposal.tree)}"
    elif proposal.cause:
        drawing = f"{printable(proposal.cause)}\n{drawing}"
    said = [*(f"Beware: {note}" for note in proposal.notes), proposal.understood]
    return "\n".join([drawing, *map(printable, filter(None, said))])
