"""BehaviorTree.CPP's XML: drawn, converted for a domain, called as subtrees, and imported."""

import json
from pathlib import Path

import pytest
from helpers import EXAMPLES, ROOT, tree

from bt_llm import Engine, InvalidInputError, draw_tree, load_tree, save_tree
from bt_llm.exchange.groot import as_xml
from bt_llm.language.trees.library import Library
from bt_llm.language.trees.tree_file import parse_tree, tree_data
from bt_llm.planners.formats.task import offered_subtrees
from bt_llm.reasoning.situation import Situation
from bt_llm.robots.catalog import load_world

KITCHEN = load_world("kitchen")
TRIP = '<BehaviorTree ID="GoTo"><Navigate place="{to}"/></BehaviorTree>'


def file_of(body, more="", main=' main_tree_to_execute="Main"'):
    own = f'<BehaviorTree ID="Main">\n{body}\n</BehaviorTree>'
    return f'<root BTCPP_format="4"{main}>\n{own}{more}</root>'


@pytest.fixture
def converted(write):
    def converted(body, more="", folders=()):
        library = Library(folders, KITCHEN.domain)
        return tree_data(library.converted(load_tree(write("t.xml", file_of(body, more)))))

    return converted


def calls(result):
    return [(each["skill"], *each["args"].values()) for each in result.actions]


@pytest.mark.parametrize(
    "leaf", ["SwitchOn", 'Action ID="switch_on"', 'Action ID="Switch On"', "SWITCH_ON"]
)
def test_a_leaf_is_the_skill_of_its_name_in_any_style(converted, leaf):
    assert converted(f'<{leaf} Device="lamp"/>')["root"] == {
        "do": "switch_on",
        "args": {"device": "lamp"},
    }


def test_a_leaf_may_be_a_predicate_or_a_subtree(converted):
    assert converted('<At place="table" item="coke"/>')["root"] == {"check": "at(coke, table)"}
    assert converted('<Fetch item="coke"/>')["root"] == {
        "subtree": "fetch",
        "args": {"item": "coke"},
    }


def test_a_name_that_is_a_skill_and_a_predicate_is_never_guessed(converted):
    with pytest.raises(InvalidInputError, match="Open is both an action and a predicate"):
        converted('<Open container="fridge"/>')
    assert "do" in converted('<Action ID="Open" container="fridge"/>')["root"]
    model = '<TreeNodesModel><Condition ID="Open"/></TreeNodesModel>'
    assert converted('<Open container="fridge"/>', model)["root"] == {"check": "open(fridge)"}
    with pytest.raises(InvalidInputError, match="there is no predicate 'Pick'"):
        converted('<Condition ID="Pick" item="coke"/>')


@pytest.mark.parametrize(
    "call, place, params",
    [
        ('<SubTree ID="GoTo" to="table"/>', "table", None),
        ('<SubTree ID="GoTo" to="{goal}"/>', "$goal", {"goal": "place"}),
        ('<SubTree ID="GoTo" to="{=}"/>', "$to", {"to": "place"}),
        ('<SubTree ID="GoTo" _autoremap="true"/>', "$to", {"to": "place"}),
        ('<SubTree ID="GoTo" to="{@in}"/>', "$in_", {"in_": "place"}),
        ('<Script code="to:=\'sink\'"/><SubTree ID="GoTo" _autoremap="1"/>', "sink", None),
        ('<SetBlackboard output_key="a" value="sink"/><SubTree ID="GoTo" to="{a}"/>', "sink", None),
    ],
)
def test_ports_are_remapped(converted, call, place, params):
    data = converted(f"<Sequence>{call}</Sequence>", TRIP)
    assert (data["root"]["sequence"][-1]["args"], data.get("params")) == ({"place": place}, params)


SET = '<SetBlackboard output_key="a" value="sink"/>'
GO = '<Navigate place="{a}"/>'
OUTPUT = '<TreeNodesModel><Action ID="Detect"><output_port name="found"/></Action></TreeNodesModel>'


@pytest.mark.parametrize(
    "body, lack",
    [
        (f"<Sequence>{GO}{SET}</Sequence>", "{a} is set during the run"),
        (f"<Sequence>{SET}{GO}{SET}</Sequence>", "{a} is set during the run"),
        (f"<Sequence><ForceSuccess>{SET}</ForceSuccess>{GO}</Sequence>", "{a} is set during"),
        (f'<Sequence><Detect place="sink" found="{{a}}"/>{GO}</Sequence>', "{a} is set during"),
        ('<Script code="a := b + 1"/>', "Script has no counterpart"),
        ('<Navigate place="sink" _skipIf="a < 3 && b"/>', "_skipIf has no counterpart"),
        ('<Navigate place="sink" speed="1"/>', "Navigate: there is no parameter 'speed'"),
        (f'<Repeat num_cycles="{{n}}">{GO}</Repeat>', "Repeat needs a constant integer"),
        (f'<Repeat num_cycles="1001">{GO}</Repeat>', "a count is -1, or from 0 to the limit"),
        (f'<Parallel success_threshold="1">{GO}</Parallel>', "Parallel: there is no port"),
        (f"<Inverter>{GO}{GO}</Inverter>", "Inverter cannot have 2 children"),
        (f'<Repeat num_cycles="2"><RunOnce>{GO}</RunOnce></Repeat>', "RunOnce has no counterpart"),
        ('<SubTree ID="Main"/>', "a subtree calls itself"),
    ],
)
def test_what_has_no_counterpart_is_named_with_its_line(converted, body, lack):
    with pytest.raises(InvalidInputError) as error:
        converted(body, OUTPUT)
    assert f"t.xml:3: {lack}" in str(error.value)


def test_an_entry_that_a_call_does_not_pass_is_named(converted):
    with pytest.raises(InvalidInputError, match=r"nothing sets \{to\} in this subtree"):
        converted('<SubTree ID="GoTo"/>', TRIP)


def test_an_output_that_nothing_reads_is_no_obstacle(converted):
    assert converted('<Detect place="sink" found="{a}"/>', OUTPUT)["root"]["args"] == {
        "place": "sink"
    }


def test_unknown_nodes_are_drawn_and_all_named(cli, write):
    file = write(
        "t.xml",
        file_of('<RoundRobin>\n<Spin angle="1"/>\n<Rate hz="2">\n<Beep/></Rate></RoundRobin>'),
    )
    assert cli("show", file)[:2] == (
        0,
        'RoundRobin\n├─ Spin angle="1"\n└─ Rate hz="2"\n   └─ Beep\n',
    )
    assert all(cli("show", file, "--format", x)[0] == 0 for x in ("svg", "dot", "mermaid"))
    for command in (["check", file], ["run", "--tree", file]):
        code, _, err = cli(*command)
        assert code == 2 and all(f"t.xml:{line}: " in err for line in (3, 4, 5, 6))


def test_the_timed_nodes_and_try_catch_run(write, kitchen):
    body = """<TryCatch><Delay delay_msec="2500"><Timeout msec="1500"><Navigate place="table"/>
    </Timeout></Delay><Navigate place="fridge"/><Navigate place="counter"/></TryCatch>"""
    events = []
    fallback = f'<Fallback>{body}<Sleep msec="500"/></Fallback>'
    result = kitchen(on_event=events.append).run(load_tree(write("t.xml", file_of(fallback))))
    assert calls(result) == [("navigate", "table"), ("navigate", "counter")]
    assert [x.time for x in events if x.kind in ("action", "result")] == [2.5, 4, 4, 14, 14.5]


def test_a_reactive_fallback_that_may_give_up_says_so_at_approval(write, kitchen):
    body = '<ReactiveFallback><Sequence><On device="lamp"/><Navigate place="lamp"/></Sequence><Navigate place="table"/></ReactiveFallback>'  # noqa: E501
    result = kitchen().run(load_tree(write("t.xml", file_of(body))))
    assert "t.xml:3, a child of this ReactiveFallback is skipped" in result.understood


def test_includes_are_read_from_their_own_folder_or_a_package(write, cli, monkeypatch, tmp_path):
    (tmp_path / "share").mkdir()
    write("share/trips/go.xml", f'<root BTCPP_format="4">{TRIP}</root>')
    write("sub/all.xml", '<root BTCPP_format="4"><include ros_pkg="trips" path="go.xml"/></root>')
    file = write("t.xml", file_of('<SubTree ID="GoTo" to="{x}"/>', '<include path="sub/all.xml"/>'))
    assert "no ROS package 'trips'" in cli("check", file)[2] and cli("show", file)[0] == 0
    monkeypatch.setenv("AMENT_PREFIX_PATH", str(tmp_path))
    out = json.loads(cli("run", "--tree", file, "--arg", "x=table", "--json")[1])
    assert (out["status"], out["actions"][0]["args"]) == ("success", {"place": "table"})


def test_an_upload_reads_no_file_of_this_machine(write):
    other = write("go.xml", f"<root>{TRIP}</root>")
    upload = parse_tree(
        file_of('<SubTree ID="GoTo"/>', f'<include path="{other}"/>').encode(), "t.xml"
    )
    assert "Navigate" not in draw_tree(upload)
    with pytest.raises(InvalidInputError, match="an uploaded file cannot include"):
        Library((), KITCHEN.domain).converted(upload)


def test_several_trees_need_a_main_one_to_run_and_none_to_draw(write, cli):
    file = write("t.xml", file_of("<AlwaysSuccess/>", TRIP, main=""))
    assert "SubTree GoTo" in cli("show", file)[1]
    assert "set main_tree_to_execute" in cli("check", file)[2]
    assert (
        cli("check", write("u.xml", file_of('<SubTree ID="GoTo" to="table"/>', TRIP, "")))[0] == 0
    )


def test_a_folders_xml_trees_are_subtrees_that_the_model_is_offered(write, tmp_path, kitchen):
    write("own/trips.xml", f'<root BTCPP_format="4">{TRIP}</root>')
    write("own/package.xml", "<package/>")
    write("own/broken.xml", "<root>")
    start = Situation.at_start(KITCHEN, Library([tmp_path / "own"], KITCHEN.domain))
    assert offered_subtrees(start)["go_to"].params == {"to": "place"}
    engine = kitchen(subtrees=tmp_path / "own")
    assert calls(engine.run(tree({"subtree": "go_to", "args": {"to": "table"}}))) == [
        ("navigate", "table")
    ]
    assert engine.run(load_tree(write("t.xml", file_of('<SubTree ID="GoTo" to="fridge"/>'))))
    write("own/more.xml", f'<root BTCPP_format="4">{TRIP}</root>')
    assert (
        "has a tree GoTo too"
        in kitchen(subtrees=tmp_path / "own").check(tree({"subtree": "go_to"})).reason
    )


@pytest.mark.parametrize(
    "change",
    [
        lambda text: text.encode("utf-16"),
        lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
        lambda text: f"\n  <!-- ---- ours ---- -->{text}".encode(),
    ],
)
def test_a_file_reads_alike_however_it_was_saved(write, change):
    clean = EXAMPLES / "bring/deliver.xml"
    assert draw_tree(load_tree(write("t.xml", change(clean.read_text())))) == draw_tree(
        load_tree(clean)
    )


DOUBLING = "".join(
    f'<BehaviorTree ID="T{i}"><Sequence>'
    + f'<SubTree ID="T{i + 1}"/>' * 2
    + "</Sequence></BehaviorTree>"
    for i in range(25)
)


@pytest.mark.parametrize(
    "text, cause",
    [
        (
            '<!DOCTYPE root [<!ENTITY a "aa">]>' + file_of('<A b="&a;"/>'),
            "a DOCTYPE is not allowed",
        ),
        (file_of("<Inverter>" * 5000), "deeper than the limit of 64"),
        (file_of("<Sequence>" + "<A/>" * 10_001 + "</Sequence>"), "limit of 10,000 nodes"),
        (file_of('<SubTree ID="T0"/>', DOUBLING), "limit of 10,000 nodes"),
        (file_of(" " * 2_000_000), "limit of 2,000,000 bytes"),
        ("<package/>", "starts with <root>"),
        (file_of("<A>"), "t.xml:4: not valid XML: mismatched tag"),
    ],
    ids=range(7),
)
def test_bad_files_are_refused_with_the_cause(write, text, cause):
    with pytest.raises(InvalidInputError, match=cause):
        load_tree(write("t.xml", text))


def test_an_entity_that_is_not_xmls_own_stays_text(write):
    assert draw_tree(load_tree(write("t.xml", file_of('<A b="&a; &lt; <"/>')))) == 'A b="&a; < <"'


def test_an_export_comes_back_and_does_the_same(write, kitchen, tmp_path):
    errand = {
        "interrupt": "on(lamp)",
        "handler": {"wait": "not on(lamp)"},
        "child": {"achieve": "at(x, to)"},
    }
    every = {"each": "x", "in": "things", "where": "not at(x, to)", "child": errand}
    params = {"things": {"kind_of": "item"}, "to": "place"}
    write("own/move_all.json", {"version": 1, "params": params, "root": every})
    call = {"subtree": "move_all", "args": {"things": "drink", "to": "$x"}}
    task = tree(
        {
            "choose": "x",
            "in": "surface",
            "child": {"sequence": [call, {"subtree": "fetch", "args": {"item": "pie"}}]},
        }
    )
    again = load_tree(write("t.xml", as_xml(task, Library([tmp_path / "own"]))[0]))
    assert calls(kitchen().run(again)) == calls(kitchen(subtrees=tmp_path / "own").run(task)) != []


def test_an_exported_trees_parameter_stays_one(write, kitchen):
    again = load_tree(write("t.xml", as_xml(load_tree(ROOT / "trees/fetch.json"), Library())[0]))
    assert "at(pie, user)" in kitchen().run(again, {"item": "pie"}).facts


def test_import_writes_files_that_run_and_overwrites_none(cli, tmp_path):
    source, folder = EXAMPLES / "bring/deliver.xml", tmp_path / "new"
    assert cli("import", source, "-o", folder)[0] == 0
    with Engine(folder / "world.yaml", replan="off") as engine:
        made = calls(engine.run(load_tree(folder / "tree.json"), {"office": "12"}))
        assert made == calls(engine.run(load_tree(source), {"office": "12"}))
    assert [x for x in made if x[0] == "drive_to"] == [
        ("drive_to", "mail room", 0.4),
        ("drive_to", "12", 0.4),
    ]
    assert load_tree(folder / "subtrees/visit.json").instruction.startswith("Drive to a room")
    assert "would be overwritten" in cli("import", source, "-o", folder)[2]
    with pytest.raises(InvalidInputError, match="use bt-llm import"):
        save_tree(load_tree(source), tmp_path / "t.json")


def test_import_writes_what_converts_and_names_the_rest(cli, write, tmp_path):
    file = write("t.xml", file_of('<Rate><SubTree ID="GoTo" to="a"/></Rate>', TRIP))
    code, out, _ = cli("import", file, "-o", tmp_path / "new", "--json")
    assert (code, json.loads(out)["lacks"]) == (5, [f"{file}:3: Rate has no counterpart"])
    assert [Path(x).name for x in json.loads(out)["files"]] == [
        "domain.yaml",
        "go_to.json",
        "world.yaml",
    ]
    assert (
        cli("import", write("u.xml", file_of("<Rate><A/></Rate>")), "-o", tmp_path / "no")[0] == 2
    )
    assert not (tmp_path / "no").exists()


def models(*entries):
    return f"<TreeNodesModel>{''.join(entries)}</TreeNodesModel>"


def test_a_port_is_never_dropped_for_being_its_default(converted):
    slow = models('<Action ID="Navigate"><input_port name="speed" default="0.1"/></Action>')
    assert converted('<Navigate place="sink"/>', slow)
    with pytest.raises(InvalidInputError, match="no parameter 'speed'"):
        converted('<Navigate place="sink" speed="0.1"/>', slow)


PLAN = '<Action ID="Plan"><output_port name="path" default="{path}"/></Action>'
FOLLOW = '<Action ID="Follow"><input_port name="path" default="{path}"/></Action>'
SPEED = '<Action ID="Go"><input_port name="speed" type="double"/></Action>'
LIMITLESS = SPEED.replace("/>", ' default="infinity()"/>')


@pytest.mark.parametrize(
    "body, model, lack",
    [
        ("<Sequence><Plan/><Follow/></Sequence>", PLAN + FOLLOW, "{path} is set during the run"),
        ('<Go speed="fast"/>', SPEED, '"fast" is no number'),
        ('<Sequence><Go speed="1"/><Go/></Sequence>', LIMITLESS, '"infinity()" is no number'),
        ('<Go sped="1"/>', SPEED, "no parameter 'sped'"),
        ("<Robin/>", '<Control ID="Robin"/>', "Robin has no counterpart"),
        ('<Repeat num_cycles="true"><Go/></Repeat>', "", "needs a constant integer"),
    ],
)
def test_an_import_goes_by_the_model(cli, write, tmp_path, body, model, lack):
    code, _, err = cli(
        "import", write("t.xml", file_of(body, models(model))), "-o", tmp_path / "new"
    )
    assert code == 2 and lack in err


def test_a_default_that_cannot_be_read_is_no_lack_if_it_is_not_used(cli, write, tmp_path):
    file = write("t.xml", file_of('<Go speed="1"/>', models(LIMITLESS)))
    assert cli("import", file, "-o", tmp_path / "new")[0] == 0


def test_a_first_domain_keeps_each_text_and_runs_its_own_tree(cli, write, tmp_path):
    tests = "<Inverter><Sequence><IsHot/><IsWet/></Sequence></Inverter>"
    both = '<Parallel><SubTree ID="GoTo" to="007"/><Beep pitch="1.10" times="2"/></Parallel>'
    file = write(
        "t.xml",
        file_of(f"<ReactiveSequence>{tests}{both}</ReactiveSequence>", TRIP.replace("{to}", "007")),
    )
    assert cli("import", file, "-o", tmp_path / "new")[0] == 0
    result = Engine(tmp_path / "new/world.yaml").run(load_tree(file))
    assert result and calls(result) == [("navigate", "007"), ("beep", "1.10", 2)]


def test_a_tree_that_calls_an_xml_subtree_is_exported(cli, write, tmp_path):
    write("own/trips.xml", f'<root BTCPP_format="4">{TRIP}</root>')
    task = write("t.json", {"version": 1, "root": {"subtree": "go_to", "args": {"to": "sink"}}})
    assert (
        'ID="navigate"' in cli("show", task, "--subtrees", tmp_path / "own", "--format", "xml")[1]
    )
