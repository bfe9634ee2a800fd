"""What a watcher who joins late is told."""

from helpers import LOST_MILK, achieve, sequence, tree, world_data

from bt_llm import Engine
from bt_llm.engine.recap import Recap
from bt_llm.exchange.text import rows
from bt_llm.terminal.live import TerminalView


def picture(events, file):
    view = TerminalView(file, animate=False, pace=False)
    for event in events:
        view.on_event(event)
    return [(stem, node.text, node.status) for stem, node in rows(view._root)] if view._root else []


def test_a_recap_shows_the_same_tree_at_every_moment_and_stays_short(tmp_path):
    events, recap = [], Recap()
    there_and_back = sequence(achieve("at(milk, user)"), achieve("at(milk, table)"))
    assert Engine(world_data(**LOST_MILK), on_event=events.append).run(
        tree({"repeat": 3, "child": there_and_back})
    )
    with (tmp_path / "out").open("w") as file:
        for index, event in enumerate(events):
            recap.add(event)
            if index % 7 == 0:
                assert picture(recap.events(), file) == picture(events[: index + 1], file)
    assert len(recap.events()) < len(events) / 5
