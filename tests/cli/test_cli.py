"""The command line: its output, exit codes, stepping, approval and signals."""

import io
import json
import os
import pty
import signal
import subprocess
from contextlib import suppress

import pytest
from helpers import BT_LLM, EXAMPLES, LOST_MILK, achieve, check, do, go, sequence, world_data

FIELDS = {"status", "reason", "model_calls", "actions", "replans", "facts"}


@pytest.fixture
def tree_file(write):
    return lambda root, **fields: write("tree.json", {"version": 1, "root": root, **fields})


@pytest.fixture
def typed(monkeypatch):
    return lambda text: monkeypatch.setattr("sys.stdin", io.StringIO(text))


def test_run_prints_one_json_object(cli, write, tree_file):
    world = write("w.json", world_data(faults=[{"skill": "pick", "fail": "slipped"}]))
    file = tree_file(achieve("holding(coke)"))
    code, out, err = cli("run", "--tree", file, "--world", world, "--replan", "off", "--json")
    assert code == 1
    assert json.loads(out) == {
        "status": "failure",
        "reason": "slipped: pick(coke) failed: it slipped from the gripper",
        "model_calls": 0,
        "actions": [
            {"skill": "navigate", "args": {"place": "table"}, "status": "success", "code": None},
            {"skill": "pick", "args": {"item": "coke"}, "status": "failure", "code": "slipped"},
        ],
        "replans": [],
        "left": [],
        "assumed": [],
        "facts": [
            "at(apple, counter)",
            "at(coke, table)",
            "at(milk, fridge)",
            "at(pie, counter)",
            "robot_at(table)",
        ],
        "branches": [],
        "undone": [],
        "question": None,
        "options": [],
        "understood": "See to it that the robot holds the coke.",
        "may_be_moving": False,
    }
    assert "✗ do pick(coke)" in err


def test_plan_check_show_run(cli, server, tmp_path):
    server.replies = [achieve("at(apple, user)")] * 2
    file = tmp_path / "apple.json"
    assert cli("plan", "the apple, please", "-o", file, *server.flags)[:2] == (0, "")
    assert cli("plan", "the apple, please", *server.flags)[1] == file.read_text()
    assert cli("check", file) == (0, "proved\n", "")
    assert "pick up apple: achieve holding(apple)" in cli("show", file, "--format", "text")[1]
    code, out, _ = cli("run", "--tree", file)
    assert (code, out.splitlines()[-1]) == (0, "success: 4 actions")


def test_a_refused_plan_leaves_the_file_as_it_was(cli, server, write):
    server.replies = [{"refuse": "No."}]
    file = write("kept.json", "precious")
    code, out, _ = cli("plan", "fly", "-o", file, "--json", *server.flags)
    assert (code, json.loads(out)["status"], json.loads(out)["model_calls"]) == (1, "refused", 1)
    with open(file) as kept:
        assert kept.read() == "precious"


def test_only_a_refuted_tree_fails_check(cli, write, tree_file):
    world = write("w.json", world_data(**LOST_MILK))
    doubtful = tree_file(check("at(milk, fridge)"))
    assert cli("check", doubtful, "--world", world)[:2] == (0, "depends on at(milk, fridge)\n")
    code, out, err = cli("check", tree_file(do("pick", item="coke")), "--json")
    assert (code, json.loads(out)["verdict"]) == (2, "refuted")
    assert "tree.json: $.root: pick(coke) needs robot_at(table)" in err


@pytest.mark.parametrize(
    ("argv", "message"),
    [
        (["--yes", "check", "t.json"], "the command comes before"),
        (["run", "--tree", "trees/shut_down.json", "--base-url", "127.0.0.1:1"], "needs the name"),
        (["rnu"], "did you mean 'run'"),
        (["run", "--wrold", "x"], "did you mean '--world'"),
        (["run", "bring", "the", "coke"], "in quotes"),
        (["run", "go", "--world", "kichen"], "did you mean 'kitchen'"),
        (["run", "go", "--world", "nowhere.yaml"], "no such file"),
        (["run", "go", "--tree", "t.json"], "not both"),
        (["run", "go", "--seed", "x"], "invalid int"),
        (["run", "--tree", "trees/fetch.json"], "needs the argument 'item'"),
        (["run", "--tree", "trees/fetch.json", "--arg", "coke"], "NAME=VALUE"),
        (["check", "missing.json"], "missing.json: No such file"),
        (["check", "."], "Is a directory"),
        (["show", "trees/fetch.json", "-o", "missing/x.txt"], "cannot write"),
        (["show", "trees/fetch.json", "-o", "missing/x.png"], "give --format"),
        (["run", "trees/fetch.json"], "with --tree"),
        (["check", "examples/swap_pallets.json"], "(in the world kitchen)"),
        (["plan", "go", "-o", "missing/x.json"], "cannot write"),
    ],
)
def test_bad_input_is_exit_2(cli, argv, message):
    code, out, err = cli(*argv, "--json")
    assert (code, json.loads(out)["status"]) == (2, "invalid")
    assert json.loads(out).keys() >= FIELDS
    assert message in err


def test_show_does_not_overwrite_its_input(cli, tree_file):
    file = tree_file(go("table"))
    assert cli("show", file, "-o", file)[0] == 2
    assert cli("check", file)[0] == 0


def test_no_output_overwrites_a_world(cli, server, write, tree_file):
    world = write("w.json", world_data())
    assert cli("plan", "go", "-o", world, *server.flags)[0] == 2
    assert cli("show", tree_file(go("table")), "-o", world)[0] == 2
    assert cli("check", tree_file(go("table")), "--world", world)[0] == 0


def test_a_prompt_loop_that_has_moved_is_never_exit_2(cli, server, typed):
    server.replies = [achieve("holding(coke)")]
    typed("take the coke\n" + "go " * 1000)
    assert cli("run", *server.flags)[0] == 1


@pytest.mark.parametrize(("key", "code"), [("sk-secret-key\r", 0), ("“sk-secret-key”", 2)])
def test_a_key_as_it_was_pasted(cli, server, monkeypatch, key, code):
    monkeypatch.setenv("OPENAI_API_KEY", key)
    server.replies = [go("table")]
    ended, out, err = cli("run", "go", *server.flags)
    assert (ended, "secret" in out + err) == (code, False)


def test_a_failing_server_is_exit_3(cli, server):
    server.replies = [(503, {})]
    code, out, _ = cli("run", "go", "--json", *server.flags)
    assert (code, json.loads(out)["status"]) == (3, "unreachable")


def test_text_stays_text(cli, tree_file):
    name = "[red]\x1b[2J:smile:\n\u202e"
    file = tree_file({**go("table"), "name": name}, instruction=name)
    for argv in (["show", file], ["run", "--tree", file]):
        out = cli(*argv)[1]
        assert r"[red]\x1b[2J:smile:\n\u202e: do navigate(table)" in out
        assert "\x1b" not in out


@pytest.mark.parametrize(
    ("keys", "code", "statuses"),
    [
        ("\nq\n", 130, ["success"]),
        ("\nhelp\nQuit\n", 130, ["success"]),
        ("", 130, []),
        ("\nc\n", 0, ["success"] * 2),
    ],
)
def test_step(cli, tree_file, typed, keys, code, statuses):
    typed(keys)
    ran = cli("run", "--tree", tree_file(sequence(go("table"), go("user"))), "--step", "--json")
    assert (ran[0], [action["status"] for action in json.loads(ran[1])["actions"]]) == (
        code,
        statuses,
    )
    assert "▶ do navigate(table)" in ran[2]


def test_the_prompt_loop_keeps_the_worlds_state(cli, server, typed):
    server.replies = [achieve("holding(coke)"), {"refuse": "No."}, achieve("at(coke, user)")]
    typed("take the coke\n\nfly\nfacts\ngive it to me\n")
    code, out, err = cli("run", "--json", *server.flags)
    result = json.loads(out)
    assert (code, result["status"], result["model_calls"], len(result["actions"])) == (
        1,
        "refused",
        3,
        4,
    )
    assert "holding(coke)" in server.requests[2]["messages"][-1]["content"]
    assert "holding(coke), open(trash)" in err


ROBOT = """
def robot(world, seed):
    def drive(bay, speed, cancelled):
        print("driving", flush=True)
        if bay == "a4":
            cancelled.wait(60)
            print("braked", flush=True)
    return {"drive": drive, **dict.fromkeys(["lift", "lower", "wrap"], lambda **args: None)}
"""


@pytest.fixture
def plugin(write, tree_file, tmp_path):
    """Starts bt-llm with a robot that another package registers."""
    write("forklift.py", ROBOT)
    write("forklift-1.dist-info/METADATA", "Name: forklift\nVersion: 1\n")
    write("forklift-1.dist-info/entry_points.txt", "[bt_llm.robots]\nforklift = forklift:robot\n")

    def start(bay, *flags, stdin=subprocess.DEVNULL):
        argv = [
            "run",
            "--tree",
            tree_file(do("drive", bay=bay)),
            "--world",
            EXAMPLES / "depot.yaml",
        ]
        return subprocess.Popen(
            [*BT_LLM, *argv, "--robot", "forklift", "--json", *flags],
            env={**os.environ, "PYTHONPATH": str(tmp_path)},
            stdin=stdin,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
        )

    return start


@pytest.mark.parametrize(
    ("source", "code", "reason"),
    [
        ("def robot(world, seed): raise ConnectionRefusedError('off')", 3, "Error: off"),
        ("import missing_driver", 2, "No module named 'missing_driver'"),
        ("def robbot(): pass", 2, "cannot be loaded from forklift:robot"),
        ("robot = {}", 2, "not a callable"),
    ],
)
def test_a_plugin_that_cannot_start_is_named_in_one_json_object(
    plugin, write, source, code, reason
):
    write("forklift.py", source)
    process = plugin("a1", "--yes")
    assert reason in json.loads(process.communicate()[0])["reason"]
    assert process.returncode == code


def test_with_no_terminal_the_answer_is_no(plugin):
    process = plugin("a1")
    _, err = process.communicate()
    assert (process.returncode, "driving" in err) == (130, False)
    assert "--yes" in err


@pytest.mark.parametrize(("answer", "code"), [(b"\n", 130), (b"y\n", 0)])
def test_a_real_robot_moves_only_once_approved(plugin, answer, code):
    keyboard, terminal = pty.openpty()
    os.write(keyboard, b"y\n")  # typed before the question, so it is no answer
    process = plugin("a1", stdin=terminal)
    shown = ""
    while not shown.endswith("[y/N] "):
        shown += process.stderr.read(1) or pytest.fail(shown)
    os.write(keyboard, answer)
    _, err = process.communicate()
    assert "do drive(a1" in shown
    assert (process.returncode, "driving" in err) == (code, code == 0)


@pytest.mark.parametrize(
    ("flags", "code"),
    [(["--trusted-skills", "lift, drive"], 0), (["--approval-timeout", "0.1"], 130)],
)
def test_a_policy_answers_for_the_person(plugin, flags, code):
    _, terminal = pty.openpty()
    process = plugin("a1", *flags, stdin=terminal)
    _, err = process.communicate()
    assert (process.returncode, "driving" in err) == (code, code == 0)


@pytest.mark.parametrize("interrupt", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_stops_the_robot_and_then_the_program(plugin, interrupt):
    process = plugin("a4", "--yes")
    assert "driving\n" in iter(process.stderr.readline, "")
    process.send_signal(interrupt)
    out, err = process.communicate()
    assert (process.returncode, json.loads(out)["actions"][0]["status"]) == (130, "cancelled")
    assert "braked" in err


def test_sigterm_ends_the_prompt_loop(server):
    server.replies = [lambda: process.terminate() or server.hang()]
    keyboard, terminal = pty.openpty()
    os.write(keyboard, b"go\n")
    process = subprocess.Popen([*BT_LLM, "run", *server.flags], stdin=terminal)
    assert process.wait(60) == 130


def test_a_terminal_shows_the_tree_while_it_runs(tree_file):
    screen, terminal = pty.openpty()
    argv = [*BT_LLM, "run", "--tree", tree_file(achieve("holding(coke)"))]
    process = subprocess.Popen(argv, stdout=terminal, env={**os.environ, "TERM": "xterm"})
    os.close(terminal)
    shown = b""
    with suppress(OSError):
        while chunk := os.read(screen, 4096):
            shown += chunk
    assert process.wait() == 0
    frames = ["▶ do navigate(table)", "▶ do pick(coke)", "✓ do pick(coke)"]
    positions = [shown.decode().index(frame) for frame in frames]
    assert positions == sorted(positions)


@pytest.mark.parametrize(
    ("argv", "message"),
    [
        (["ros-serve", "--robot", "sim", "--yes"], "for a dry run"),
        (["distill", "--out", "x", "--subtrees", "."], "--subtrees"),
        (["eval", "household", "--approval-timeout", "1"], "--approval-timeout"),
    ],
)
def test_an_option_that_would_go_unheeded_is_refused(cli, argv, message):
    code, _, error = cli(*argv)
    assert code == 2 and message in error


@pytest.mark.parametrize("command, flag", [("show", "--yes"), ("check", "--model=x")])
def test_a_command_refuses_an_option_that_it_would_ignore(cli, command, flag):
    code, _, err = cli(command, EXAMPLES / "cold_drink.json", flag)
    assert code == 2 and f"is no option of {command}, but of run" in err


def test_the_terminal_lists_the_options_and_takes_a_number(server):
    which = {"ask": "Which?", "options": ["the coke", "the tea"]}
    server.replies = [which, achieve("at(tea, user)")]
    keyboard, terminal = pty.openpty()
    os.write(keyboard, b"2\n")
    command = [*BT_LLM, "run", "Bring that drink.", *server.flags]
    done = subprocess.run(command, stdin=terminal, capture_output=True, text=True, check=True)
    assert "Which?\n  1. the coke\n  2. the tea\n" in done.stderr
    assert server.questions[-1].endswith("Answer: the tea")
    assert "Understood: See to it that the tea is at the user." in done.stdout


def test_a_world_is_checked_alone(cli, write):
    assert cli("check", "--world", "ward")[:2] == (0, "no mistakes found\n")
    domain = {
        "version": 1,
        "types": {"place": None},
        "predicates": {"here": {"params": {"p": "place"}}, "key": {}, "wet": {"live": True}},
        "exclusive": ["here(_)"],
        "skills": {
            "go": {"params": {"to": "place"}, "effects": ["here(to)"]},
            "dry": {"requires": ["wet()"]},
            "unlock": {"requires": ["key()"]},
        },
    }
    write("d.json", domain)
    links = [
        {"between": ["a", "b"], "length": 1},
        {"between": ["b", "c"], "length": 1, "door": "key()"},
    ]
    things = dict.fromkeys("abcd", "place")
    world = {"version": 1, "domain": "d.json", "things": things, "facts": ["here(a)"]}
    code, out, _ = cli(
        "check", "--world", write("w.json", world | {"map": {"links": links}}), "--json"
    )
    assert code == 1 and [each["message"] for each in json.loads(out)["findings"]] == [
        "nothing brings about key(), and no such fact is true",
        "the skill unlock can never run: it needs key()",
        "the robot can never get to c, d",
        "the domain has no examples, and a small model misreads more instructions without",
    ]
