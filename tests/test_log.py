import json
import signal
import subprocess

import pytest
from helpers import BT_LLM, LOCKED_FRIDGE, ROOT, achieve, world_data
from jsonschema import Draft202012Validator

from bt_llm import InvalidInputError, load_log

KEY = "sk-a-very-secret-key"
REPLIES = [achieve("at(milk, user)"), achieve("at(coke, user)")]


@pytest.fixture
def command(server, write, tmp_path, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    world = write("w.json", world_data(faults=[LOCKED_FRIDGE]))
    log = tmp_path / "run.jsonl"
    return ["run", "milk, please", "--world", world, *server.flags, "--log", log]


@pytest.fixture
def log(cli, server, command):
    server.replies = list(REPLIES)
    assert cli(*command)[0] == 4
    return command[-1]


def test_a_log_fits_its_schema_and_tells_the_whole_run(log):
    header, *events = lines = list(map(json.loads, log.read_text().splitlines()))
    validator = Draft202012Validator(json.loads((ROOT / "schemas/log.schema.json").read_text()))
    assert [line for line in lines if not validator.is_valid(line)] == []
    assert header == {"log": "bt-llm", "version": 1}
    kinds = [event["kind"] for event in events]
    assert {"start", "tree", "status", "action", "belief", "replanned", "replaced"} <= set(kinds)
    assert (kinds.count("model_request"), kinds.count("model_reply"), kinds[-1]) == (2, 2, "result")


def test_replay_prints_what_the_run_did(cli, server, command):
    server.replies = list(REPLIES)
    live = cli(*command)[1]
    code, replayed, _ = cli("replay", command[-1], "--text")
    assert "The model re-planned after locked" in live
    assert code == 0 and replayed.startswith(live)
    assert replayed.splitlines()[-1].startswith("substituted: ")


def test_replay_writes_the_same_page_to_a_file_or_to_standard_output(cli, log, tmp_path):
    assert cli("replay", log, "-o", tmp_path / "page.html")[0] == 0
    assert cli("replay", log, "-o", "-")[:2] == (0, (tmp_path / "page.html").read_text())


def test_a_log_never_holds_the_key(cli, server, command):
    server.replies = [f"I saw {KEY}", REPLIES[0], (401, {"error": {"message": f"bad {KEY}"}})]
    assert cli(*command)[0] == 3
    assert "I saw [key]" in command[-1].read_text()
    assert KEY not in command[-1].read_text()


def test_a_log_cut_anywhere_opens(log, tmp_path):
    whole, events = log.read_bytes(), load_log(log)
    for size in range(whole.index(b"\n"), len(whole), len(whole) // 25):
        (cut := tmp_path / "cut.jsonl").write_bytes(whole[:size])
        assert load_log(cut) == events[: whole[: size + 1].count(b"\n") - 1]


def test_the_log_of_a_killed_run_opens(cli, server, command):
    server.replies = [REPLIES[0], lambda: process.kill()]
    process = subprocess.Popen([*BT_LLM, *map(str, command)], stdout=subprocess.DEVNULL)
    assert process.wait() == -signal.SIGKILL
    out = cli("replay", command[-1], "--text")[1]
    assert "open(fridge): failure (locked)" in out and "ends before the run did" in out


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_log_that_an_editor_saved_opens(log, write, encoding):
    saved = write("saved.jsonl", log.read_text().replace("\n", "\r\n").encode(encoding))
    assert load_log(saved) == load_log(log)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "it is empty"),
        ('{"log": "bt-llm", "version": 2}', "version"),
        ('{"version": 1, "root": {}}', "log"),
        ('{"log": "bt-llm", "version": 1}\nnonsense\n{}', r"bad.jsonl:2: not a line"),
        ('{"log": "bt-llm", "version": 1}\n{"kind": "action", "time": 0, "data": {}}', ":2"),
    ],
)
def test_what_is_no_log_is_refused(write, text, message):
    with pytest.raises(InvalidInputError, match=message):
        load_log(write("bad.jsonl", text))


def test_no_other_file_is_overwritten_and_bad_input_keeps_the_last_log(cli, log, write):
    before = log.read_text()
    assert cli("run", "--tree", "missing.json", "--log", log)[0] == 2
    assert cli("run", "--tree", "trees/fetch.json", "--log", log)[0] == 2
    assert cli("run", "--tree", "trees/shut_down.json", "--log", log / "inside")[0] == 2
    assert log.read_text() == before
    code, _, err = cli(
        "run", "--tree", "trees/shut_down.json", "--log", write("notes", {"log": "mine"})
    )
    assert (code, "would be overwritten" in err) == (2, True)
