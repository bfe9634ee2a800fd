"""The export as XML, judged by BehaviorTree.CPP itself."""

import time
from collections import Counter
from xml.etree import ElementTree

import pytest
from helpers import ROOT, check, do, go, seeds, tree
from random_trees import random_tree

from bt_llm import Engine, InvalidInputError, SkillError
from bt_llm.exchange.groot import as_xml
from bt_llm.language.trees.library import Library

cpp = pytest.importorskip("behaviortreepy")


def test_an_argument_keeps_its_value_in_xml():
    xml, caveats = as_xml(tree(do("say", text="a\nb", name=1.5)), Library())
    ports = ElementTree.fromstring(xml).find(".//Action").attrib
    assert (ports, list(caveats)) == ({"ID": "say", "text": "a\nb", "x_name": "1.5"}, ["renamed"])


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


def factory_for(xml, calls):
    """Each leaf that the file declares succeeds, and is noted in `calls`."""
    factory = cpp.BehaviorTreeFactory()
    for model in ElementTree.fromstring(xml).find("TreeNodesModel"):
        if model.tag != "SubTree":
            register = getattr(factory, f"register_simple_{model.tag.lower()}")
            name = model.get("ID")
            register(name, lambda *_, name=name: calls.append(name) or cpp.NodeStatus.SUCCESS)
    return factory


def calls_of(root, library):
    """Run the very bytes of an export, whose leaves must have no ports."""
    xml, calls = as_xml(tree(root), library)[0], []
    ending = factory_for(xml, calls).create_tree_from_text(xml).tick_while_running(0)
    assert ending == cpp.NodeStatus.SUCCESS
    return calls


def test_the_librarys_parser_accepts_the_very_bytes():
    def leaf():
        return rng.choice([go("a"), check("lit(a)"), {"wait": "lit(a)"}, {"subtree": "gather"}])

    more = [lambda child: {"each": f"x{rng.getrandbits(32)}", "in": "item", "child": child()}]
    reactive = 0
    for _, rng in seeds(200):
        xml = as_xml(tree(random_tree(rng, leaf, lambda: "lit(a)", more=more)), Library())[0]
        (factory := factory_for(xml, [])).register_behavior_tree_from_text(xml)
        assert "MainTree" in factory.registered_behavior_trees()
        reactive += "<ReactiveSequence" in xml
    assert reactive > 20


@pytest.mark.parametrize("skill", ["wave", "Sleep", "Action", "Check", "MainTree", "Root"])
def test_a_skill_is_never_taken_for_a_built_in_node(skill):
    root = {"sequence": [do(skill), do("bow")], "reactive": True}
    assert calls_of(root, Library()) == [skill if skill == "wave" else f"x_{skill}", "bow"]


def test_subtrees_may_share_a_name_and_clean_up(write, tmp_path):
    write("own/stow.json", {"version": 1, "root": do("fold")})
    stow = {"name": "stow", "subtree": "stow"}
    root = {"finally": stow, "child": {"sequence": [stow, do("wave")]}}
    library = Library([tmp_path / "own"])
    assert calls_of(root, library) == ["fold", "wave", "fold"]
    # The library refuses namesakes from 4.8.4 on, and the bindings hold an older one.
    calls = ElementTree.fromstring(as_xml(tree(root), library)[0]).iterfind(".//SubTree[@name]")
    assert [call.get("name") for call in calls] == ["stow", "stow (2)", "stow (3)"]


@pytest.mark.parametrize("args, msec", [({}, 50), ({"span": 0.0205}, 21), ({"span": 0.029}, 29)])
def test_a_parameter_is_a_number_of_seconds_through_two_calls(write, tmp_path, args, msec):
    inner = {"timeout": "$limit", "child": {"sequence": [{"wait": "$pause"}, do("wave")]}}
    params = {"pause": {"type": "number"}, "limit": {"type": "number", "default": 60}}
    write("own/inner.json", {"version": 1, "params": params, "root": inner})
    outer = {"subtree": "inner", "args": {"pause": "$span"}}
    params = {"span": {"type": "number", "default": 0.05}}
    write("own/outer.json", {"version": 1, "params": params, "root": outer})
    root, library = {"subtree": "outer", "args": args}, Library([tmp_path / "own"])
    start = time.monotonic()
    assert calls_of(root, library) == ["wave"]
    assert time.monotonic() - start >= msec / 1000
    assert f'<Sleep msec="{msec}" />' in as_xml(tree(root), library)[0]
    with pytest.raises(InvalidInputError, match="'soon' is not a number of seconds"):
        as_xml(tree({"subtree": "outer", "args": {"span": "soon"}}), library)


def with_ports_on_subtrees(xml):
    """behaviortreepy's leaves cannot declare ports, so each gets its own from a SubTree."""
    root = ElementTree.fromstring(xml)
    kinds = {x.get("ID"): x.tag for x in root.find("TreeNodesModel") if x.tag != "SubTree"}
    for leaf in list(root.iterfind("BehaviorTree//*")):
        if (name := leaf.get("ID", leaf.tag)) in kinds:
            leaf.tag, leaf.attrib["ID"] = "SubTree", f"call_{name}"
    for name, tag in kinds.items():
        wrapper = ElementTree.SubElement(root, "BehaviorTree", ID=f"call_{name}")
        ElementTree.SubElement(wrapper, tag, ID=name)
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
    factory, lights = cpp.BehaviorTreeFactory(), Lights()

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
