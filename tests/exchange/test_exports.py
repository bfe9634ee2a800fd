"""Exports of trees and results: text, SVG, Mermaid, dot, BehaviorTree.CPP XML and Jupyter."""

import json
import shutil
import subprocess
from xml.etree import ElementTree

import pytest
from helpers import ROOT, go, tree

from bt_llm.exchange.graphs import as_dot, as_mermaid
from bt_llm.exchange.groot import as_xml
from bt_llm.exchange.svg import as_svg
from bt_llm.language.trees.library import Library

HOSTILE = '<b a="1">&amp; --> `x` \\N ]) 水杯\uffff\x1b'
SHOWN = HOSTILE[:-2] + "\\uffff\\x1b"
NAMED = tree({"name": HOSTILE, **go("table")}, instruction=HOSTILE)


def words_in(svg):
    texts = ElementTree.fromstring(svg).iter("{http://www.w3.org/2000/svg}text")
    return " ".join(text.text for text in texts).split()


@pytest.mark.parametrize("format", ["text", "svg", "mermaid", "dot", "xml"])
def test_every_shipped_tree_exports(cli, format):
    for file in (ROOT / "trees").iterdir():
        code, out, _ = cli("show", file, "--format", format, "--json")
        assert code == 0 and json.loads(out)["text"].count("\n") > 1


def test_the_suffix_tells_the_format(cli, tmp_path):
    assert cli("show", ROOT / "trees/fetch.json", "-o", tmp_path / "t.svg")[0] == 0
    assert "achieve" in words_in((tmp_path / "t.svg").read_text())


def test_names_stay_text_in_svg_and_xml():
    assert words_in(as_svg(NAMED)) == f"{SHOWN} {SHOWN}: do navigate(table)".split()
    assert (
        ElementTree.fromstring(as_xml(NAMED, Library())[0]).find(".//Action").get("name") == SHOWN
    )


@pytest.mark.skipif(not shutil.which("dot"), reason="Graphviz is not installed")
def test_names_stay_text_through_graphviz():
    svg = subprocess.check_output(["dot", "-Tsvg"], input=as_dot(NAMED).encode())
    assert words_in(svg) == words_in(as_svg(NAMED))


def test_no_mark_of_a_name_reaches_mermaid():
    label = as_mermaid(NAMED).splitlines()[-1].removeprefix('  n0["').removesuffix('"]')
    assert not set(label.replace("<br>", " ")) & set('<>"&`\\[]') and "水杯" in label


def test_jupyter_gets_pictures(kitchen):
    assert "navigate(table)" in words_in(NAMED._repr_svg_())
    world = {"things": {"<i>": "surface"}, "facts": []}
    html = kitchen(world).run(tree(go("<i>")))._repr_html_()
    assert [cell.text for cell in ElementTree.fromstring(html).iter("td")] == [
        *("1", 'navigate("<i>")', "success")
    ]
