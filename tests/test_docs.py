"""The docs' commands, transcripts, snippets and links. A scripted model stands in for ours."""

import json
import re
import runpy
import shlex
import subprocess
import sys
from itertools import chain, repeat

import pytest
from helpers import PAGES, ROOT, blocks, commands, saycan_row, write_cafe

from bt_llm import Engine, load_tree
from bt_llm.llm import choice
from bt_llm.llm.model import Scores
from bt_llm.llm.served.client import ServedModel
from bt_llm.web.server import PageServer

PLANS = {
    "put the coke in the fridge and bring me the apple": [
        "place(coke, fridge); place(apple, user)"
    ],
    "put the coke in the fridge": ["place(coke, fridge)"],
    "bring me the apple": ["place(apple, user)"],
    "bring me a pepsi": ["place(pepsi, user)"],
    "heat the pie and bring it to me": ["heated(pie)", "place(pie, user)"],
    "Warm the pie, and then switch on the lamp.": ["heated(pie)", "switch_on(lamp)"],
    "Bring all the samples to the lab.": ["deliver(all samples, the lab)"],
    "load the bricks onto the truck": ["lower(bricks, truck)"],
    "Put every cup on the tables into the sink.": ["gather(cup, sink)"],
}
ELSEWHERE = {
    "scripts/test": "it runs these tests",
    "scripts/ros-demo": "ros/test_parity.py",
    "bt-llm (run --robot ros|ros-serve)|ros2 ": "ros/test_task_server.py",
    "bt-llm (ros-init|ros-teach|check --live)": "ros/test_setup.py",
    "bt-llm distill|.*--model \\w+-planner": "test_real_distillation.py",
    "bt-llm eval virtualhome": "evaluation/test_suites.py",
    "bt-llm run --planner pop": "test_real_planners.py",
    "python3 -m venv|pip install src|rosdep|python -m colcon": "nowhere: it needs ROS proper",
}


def name_of(page):
    return str(page.relative_to(ROOT))


def pages_with(language):
    return [page for page in PAGES if blocks(page, language)]


def runnable(page):
    return [line for line in commands(page) if not re.match("|".join(ELSEWHERE), line)]


@pytest.fixture(autouse=True)
def in_a_scratch_checkout(tmp_path, monkeypatch):
    for folder in ("benchmarks", "examples", "trees"):
        (tmp_path / folder).symlink_to(ROOT / folder)
    monkeypatch.chdir(tmp_path)


@pytest.fixture(autouse=True)
def scripted(server, monkeypatch):
    """It plans the docs' instructions, mends by the first choice, and refuses the rest."""

    def answer():
        asked = server.questions[-1]
        if offered := re.search(r"Choices: (\w+\(.*?\))", asked):
            return {"achieve": offered[1]}
        plan = PLANS.get(asked.rpartition("Instruction: ")[2], {"refuse": "No."})
        return json.dumps({"restatement": "", "plan": plan})

    def choose(name, base_url, say, seconds, threads):
        return choice.Choice(
            lambda: ServedModel("scripted", server.url, "none", 60, say),
            "embedded",
            lambda: "scripted",
        )

    server.replies = [answer] * 500
    monkeypatch.setattr(choice, "choose", choose)


@pytest.fixture
def shell(cli, server, monkeypatch, capsys):
    """Runs one line, and gives its exit code and all that it printed."""
    monkeypatch.setattr(PageServer, "serve_forever", lambda self: None)
    errand = ["go to counter", "pick up apple", "go to user", "put apple at user"]
    steps = chain(errand, repeat("done"))
    monkeypatch.setattr(ServedModel, "score", lambda *_: Scores({f" {next(steps)}\n": 0.0}, (0, 0)))

    def shell(line):
        match shlex.split(line):
            case ["scripts/demo", *rest]:
                command = [ROOT / "scripts/demo", *rest, *server.flags]
                done = subprocess.run(command, capture_output=True, text=True)
                return done.returncode, done.stdout + done.stderr
            case ["python", "-m", module, *rest]:
                monkeypatch.setattr(sys, "argv", [module, *rest])
                runpy.run_module(module, run_name="__main__")
                return 0, capsys.readouterr().out
            case ["bt-llm" | ".venv/bin/bt-llm", *rest]:
                code, out, err = cli(*rest, *["--episodes", 1] * (rest[0] == "eval"))
                return code, out + err
        raise AssertionError(f"no test runs {line!r}")

    return shell


def save_files(page, write):
    for file, content in re.findall(r"as `(\S+)`:\n\n```\w+\n(.*?)```", page.read_text(), re.S):
        write(file, content)


@pytest.mark.parametrize("page", list(filter(runnable, PAGES)), ids=name_of)
def test_commands(shell, write, page):
    save_files(page, write)
    write("saycan/dev.jsonl", saycan_row(1, "(:goal (at tea user))"))
    write_cafe(write, "obtea", "On_Bun_Bar")
    for public in ("alfred.json", "introplan.json"):
        write(public, {"version": 1, "cases": [{"say": "Fly."}, {"say": "Swim."}]})
    for line in runnable(page):
        code, printed = shell(line)
        assert printed and code == (4 if "pepsi" in line else 0), f"{line}\n{printed}"


@pytest.mark.parametrize("page", pages_with("console"), ids=name_of)
def test_a_transcript_has_printed_lines_in_their_order(shell, write, page):
    save_files(page, write)
    for transcript in re.split(r"^\$ ", "".join(blocks(page, "console")), flags=re.M)[1:]:
        command, *shown = transcript.splitlines()
        code, printed = shell(command)
        lines = iter(printed.splitlines())
        assert all(line in lines for line in shown) if shown else code == 0, printed


def test_the_readme_shows_the_whole_tree_and_result(shell):
    """A terminal draws the tree in place of the line that a pipe gets for each action."""
    command, *shown = blocks(ROOT / "README.md", "console")[0].splitlines()
    _, printed = shell(command.removeprefix("$ "))
    drawn = [line for line in printed.splitlines() if not re.match(r" *[\d.]+ s  ", line)]
    assert drawn[-len(shown) :] == shown


@pytest.mark.parametrize(
    "page, index, domain",
    [
        ("README.md", 0, "bt_llm/robots/domains/household.yaml"),
        ("docs/reference/recovery.md", 0, "bt_llm/robots/domains/household.yaml"),
        ("docs/guides/tutorial.md", 1, "examples/warehouse.yaml"),
    ],
)
def test_an_excerpt_is_from_its_domain(page, index, domain):
    assert blocks(ROOT / page, "yaml")[index] in (ROOT / domain).read_text()


@pytest.mark.parametrize(
    "page, code",
    [
        pytest.param(page, code, id=f"{name_of(page)}-{index}")
        for page in PAGES
        for index, code in enumerate(blocks(page, "python"))
        if "import bt_llm" in code or "from mcp" in code
    ],
)
def test_python_snippets(page, code, capfd):
    exec(code, {})
    printed = capfd.readouterr().out
    assert re.search("^success|mine \\[✓\\]", printed)
    if claim := re.search(re.escape(code) + "```\n\nThis prints `(.*?)`", page.read_text()):
        assert printed.strip() == claim[1]


def test_the_formats(write):
    page = ROOT / "docs/reference/formats.md"
    assert Engine().run(load_tree(write("t.json", blocks(page, "json")[0])), {"choice": "tea"})
    assert "at(milk, fridge)" in Engine(write("w.yaml", blocks(page, "yaml")[0])).facts()


def test_the_cases(cli, write):
    save_files(ROOT / "docs/guides/evaluation.md", write)
    assert "2 of 2" in cli("eval", "household", "--data", "cases.yaml")[1]


@pytest.mark.parametrize("page", [*PAGES, ROOT / "CHANGELOG.md"], ids=name_of)
def test_links(page):
    for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / file if file else page
        assert target.exists(), file
        if anchor:
            titles = re.findall("^#+ (.*)", target.read_text().lower(), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", t).replace(" ", "-") for t in titles], file


def test_the_readme_lists_every_page():
    readme = (ROOT / "README.md").read_text()
    assert [page for page in PAGES[1:] if f"]({name_of(page)}) |" not in readme] == []


@pytest.mark.parametrize("page", ["CONTRIBUTING.md", "docs/architecture.md"])
def test_the_files_and_folders_that_a_page_names_exist(page):
    names = re.findall(r"`([\w/]+(?:/|\.(?:py|json|txt|css)))`", (ROOT / page).read_text())
    assert names
    for name in names:  # a path starts at the root, or anywhere in the package
        assert (ROOT / name).exists() or any((ROOT / "bt_llm").rglob(name.rstrip("/"))), name
