"""Exports of trees and results: text, SVG, Mermaid, dot, BehaviorTree.CPP XML and Jupyter."""

import json
import shutil
import subprocess
from collections import Counter
from xml.etree import ElementTree

import pytest
from helpers import ROOT, check, do, go, seeds, tree
from random_trees import random_tree

from bt_llm import Engine, SkillError
from bt_llm.exchange.graphs import as_dot, as_mermaid
from bt_llm.exchange.groot import as_xml
from bt_llm.exchange.svg import as_svg
from bt_llm.language.trees.linking import Library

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


def test_an_argument_keeps_its_value_in_xml():
    xml, caveats = as_xml(tree(do("say", text="a\nb", name=1.5)), Library())
    ports = ElementTree.fromstring(xml).find(".//Action").attrib
    assert (ports, list(caveats)) == ({"ID": "say", "text": "a\nb", "x_name": "1.5"}, ["renamed"])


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


def test_xml_names_what_it_cannot_say(cli):
    _, out, err = cli("show", ROOT / "trees/patrol.json", "--format", "xml")
    for word in ("interrupt", "each", "achieve without how", "params"):
        assert f"In XML, {word}: " in err and f"<!-- {word}: " in out
    assert as_xml(tree({"retry": 2, "child": go("table")}), Library())[1] == {}


def test_the_model_declares_each_node_and_port_that_is_used():
    root = ElementTree.fromstring(as_xml(tree({"subtree": "gather"}), Library())[0])
    declared = {
        (model.tag, model.get("ID")): {port.get("name") for port in model}
        for model in root.find("TreeNodesModel")
    }
    used = [node for node in root.iterfind("BehaviorTree//*") if "ID" in node.attrib]
    assert {(node.tag, node.get("ID")) for node in used} == declared.keys()
    assert all(
        node.attrib.keys() - {"ID", "name"} <= declared[node.tag, node.get("ID")] for node in used
    )
    assert len(root.findall("BehaviorTree")) == 3


def test_jupyter_gets_pictures(kitchen):
    assert "navigate(table)" in words_in(NAMED._repr_svg_())
    world = {"things": {"<i>": "surface"}, "facts": []}
    html = kitchen(world).run(tree(go("<i>")))._repr_html_()
    assert [cell.text for cell in ElementTree.fromstring(html).iter("td")] == [
        *("1", 'navigate("<i>")', "success")
    ]


def with_ports_on_subtrees(xml):
    """behaviortreepy's leaves cannot declare ports, so each gets its own from a SubTree."""
    root = ElementTree.fromstring(xml)
    leaves = [
        node for node in root.iterfind("BehaviorTree//*") if node.tag in ("Action", "Condition")
    ]
    for tag, name in {(leaf.tag, leaf.get("ID")) for leaf in leaves}:
        wrapper = ElementTree.SubElement(root, "BehaviorTree", ID=f"call_{name}")
        ElementTree.SubElement(wrapper, tag, ID=name)
    for leaf in leaves:
        leaf.tag, leaf.attrib["ID"] = "SubTree", f"call_{leaf.get('ID')}"
    return ElementTree.tostring(root, "unicode")


class Lights:
    """Every third call of a skill fails."""

    def __init__(self):
        self.lit, self.calls = set(), []

    def switch(self, skill, light):
        self.calls.append((skill, light))
        if works := len(self.calls) % 3 != 0:
            self.lit = self.lit | {light} if skill == "light" else self.lit - {light}
        return works

    def skill(self, name):
        def run(light):
            if not self.switch(name, light):
                raise SkillError("stuck")

        return run


def in_behaviortree_cpp(xml):
    cpp, lights = pytest.importorskip("behaviortreepy"), Lights()
    factory = cpp.BehaviorTreeFactory()

    def port(node, name):
        return node.config().blackboard.get_string(name)

    def status(is_so):
        return cpp.NodeStatus.SUCCESS if is_so else cpp.NodeStatus.FAILURE

    def test(node):
        condition = port(node, "condition")
        return status((condition[-2] in lights.lit) != condition.startswith("not"))

    factory.register_simple_condition("Check", test)
    for skill in ("light", "dim"):
        factory.register_simple_stateful_action(
            skill,
            lambda node: cpp.NodeStatus.RUNNING,
            lambda node, skill=skill: status(lights.switch(skill, port(node, "light"))),
        )
    ending = factory.create_tree_from_text(with_ports_on_subtrees(xml)).tick_while_running(0)
    return ending == cpp.NodeStatus.SUCCESS, lights.calls


def test_behaviortree_cpp_runs_the_same_actions_in_the_same_order(write):
    skills = {
        name: {"params": {"light": "light"}, "effects": [effect], "failures": {"stuck": {}}}
        for name, effect in (("light", "lit(light)"), ("dim", "not lit(light)"))
    }
    predicates = {"lit": {"params": {"light": "light"}}}
    write(
        "d.json",
        {"version": 1, "types": {"light": None}, "predicates": predicates, "skills": skills},
    )
    world = write(
        "w.json", {"version": 1, "domain": "d.json", "things": dict.fromkeys("abc", "light")}
    )

    def condition():
        return f"{rng.choice(['', 'not '])}lit({rng.choice('abc')})"

    def leaf():
        action = do(rng.choice(list(skills)), light=rng.choice("abc"))
        return rng.choice([check(condition()), action, action])

    def new_engine(lights):
        robot = {name: lights.skill(name) for name in skills}
        return Engine(world, robot=robot, replan="off", approve=True)

    endings, checker = Counter(), new_engine(Lights())
    for seed, rng in seeds(300):
        more = [lambda child: {"finally": child(), "child": child()}]
        task, lights = tree(random_tree(rng, leaf, condition, more=more)), Lights()
        xml, caveats = as_xml(task, Library())
        if caveats.keys() <= {"unknown", "finally"} and checker.check(task):
            result = new_engine(lights).run(task)
            has_finished = result.status in ("success", "partial")  # a clean-up may have failed
            assert in_behaviortree_cpp(xml) == (has_finished, lights.calls), seed
            endings[result.status] += bool(lights.calls)
    assert min(endings["success"], endings["failure"]) > 15, endings
