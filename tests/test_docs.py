"""The docs' examples, but for those that need the default model."""

import re
import shlex

import pytest
from helpers import ROOT, achieve, sequence

from bt_llm import Engine, load_tree

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), re.S | re.M)


@pytest.fixture(autouse=True)
def in_a_scratch_checkout(tmp_path, monkeypatch):
    for folder in ("examples", "trees"):
        (tmp_path / folder).symlink_to(ROOT / folder)
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("name", ["tutorial", "jobs"])
def test_the_tutorials(cli, write, name):
    page = ROOT / f"docs/{name}.md"
    for file, content in re.findall(r"as `(\S+)`:\n\n```\w+\n(.*?)```", page.read_text(), re.S):
        write(file, content)
    assert len(blocks(page, "console")) >= 4
    for block in blocks(page, "console"):
        command, *expected = block.splitlines()
        _, out, err = cli(*shlex.split(command)[2:])
        assert set(expected) <= set((out + err).splitlines()), out + err


@pytest.mark.parametrize(
    "code", [b for page in PAGES for b in blocks(page, "python") if "load_tree" in b], ids=len
)
def test_python_snippets(code, capsys):
    exec(code, {})
    assert re.search("^success|mine \\[✓\\]", capsys.readouterr().out)


def test_the_formats(write):
    page = ROOT / "docs/formats.md"
    assert Engine().run(load_tree(write("t.json", blocks(page, "json")[0])), {"choice": "tea"})
    assert "at(milk, fridge)" in Engine(write("w.yaml", blocks(page, "yaml")[0])).facts()


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links(page):
    targets = re.findall(r"\]\((?!http|#)([^)#]+)", page.read_text())
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_the_cases(cli, server, write):
    write("cases.yaml", blocks(ROOT / "docs/evaluation.md", "yaml")[0])
    server.replies = [sequence(achieve("heated(pie)"), achieve("on(lamp)")), {"refuse": "No."}]
    assert "2 of 2" in cli("eval", "household", "--data", "cases.yaml", *server.flags)[1]
