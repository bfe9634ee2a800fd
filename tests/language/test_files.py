"""Reading tree, domain and world files, and the messages for wrong ones."""

import json
import re

import pytest
from helpers import EXAMPLES, ROOT, achieve, do, fallback, go, sequence, steps, tree, world_data
from jsonschema import Draft202012Validator

from bt_llm import Engine, InvalidInputError, load_tree, save_tree
from bt_llm.language.files.documents import read_document
from bt_llm.language.trees.tree_file import tree_data

ODD_NAMES = """\
version: 1
things:
  user: person
  on: surface
  007: surface
  7up: item
  水杯: item
  ｃｕｐ: item
facts:
  - robot_at(on)
  - at("7up", on)
  - at(水杯, "007")
  - at(cup, on)
"""  # noqa: RUF001


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be"])
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_files_as_people_save_them(write, encoding, newline):
    def saved(name, text):
        return write(name, text.replace("\n", newline).encode(encoding))

    goal = 'at("7up", user) and at(水杯, user) and at(cup, user)'
    text = json.dumps({"version": 1, "root": achieve(goal)}, indent=1, ensure_ascii=False)
    result = Engine(saved("w.yaml", ODD_NAMES)).run(load_tree(saved("t.json", text)))
    assert result.facts == ('at("7up", user)', "at(cup, user)", "at(水杯, user)", "robot_at(user)")


def nested(depth):
    return (
        '{"version": 1, "root": ' + '{"invert": ' * depth + '{"check": "True"}' + "}" * (depth + 1)
    )


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "it is empty"),
        ('{"version": 1,\n "root": }', r"t.json:2:10: not valid JSON"),
        ("[]", "a tree file is a mapping"),
        ({"root": go("table")}, "'version' is a required"),
        ({"version": 2, "root": {"warp": 1}}, "version 2 is newer"),
        ({"version": True, "root": go("table")}, "must be the number 1"),
        ({"version": 1, "roots": go("table")}, "did you mean 'root'"),
        (world_data(), "looks like a world"),
        ('{"version": 1, "root": {"do": "a", "do": "b"}}', r'\$.root.do: duplicate key "do"'),
        ('{"version": 1, "root": {"timeout": NaN}}', "not a finite number"),
        ('{"version": 1, "root": {"do": "\\ud800"}}', "half a character"),
        (b'{"version": 1,\n"instruction": "caf\xe9"}', "t.json:2: the text is not UTF-8"),
        (nested(70), "limit of 64 levels"),
        (nested(50_000), "limit of 64 levels"),
        (" " * 2_000_001, "over the limit of 2,000,000 bytes"),
        ({"version": 1, "root": sequence(*[{"check": "True"}] * 10000)}, "limit of 10,000 nodes"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_bad_tree_file(write, content, message):
    with pytest.raises(InvalidInputError, match=message):
        load_tree(write("t.json", content))


def test_the_deepest_tree_allowed_runs(write, kitchen):
    assert kitchen().run(load_tree(write("t.json", nested(62))))


@pytest.mark.parametrize(
    ("root", "message"),
    [
        (sequence({"acheive": "True"}), r"\$.root.sequence\[0\].acheive: .*did you mean 'achieve'"),
        ({"name": "nothing"}, "a node needs one of the keys"),
        ({"do": "pick", "check": "True"}, "does not go with"),
        ({"guard": "True"}, "'child' is a required"),
        (sequence(), "should be non-empty"),
        ({"retry": 0, "child": go("table")}, "less than the minimum of 1"),
        ({"retry": "3", "child": go("table")}, 'expected a whole number, but found "3"'),
        ({"parallel": [go("table")], "need": 2}, "has only 1"),
        (do("pik", item="coke"), "did you mean 'pick'"),
        (do("pick", item="cok"), "did you mean 'coke'"),
        (do("pick", itme="coke"), "did you mean 'item'"),
        (do("pick"), "needs the argument 'item'"),
        (do("pick", item="table"), "must be of the type item"),
        (do("pick", item="drink"), "is a kind of thing"),
        (do("pick", item=7), "must be the name of a thing"),
        (do("pick", item="$item"), "there is no parameter 'item'"),
        (achieve("opne(fridge)"), "did you mean 'open'"),
        (achieve("at(coke)"), r"does not fit at\(item, place\)"),
        (achieve("any(at(x, user) for x in drinks)"), "did you mean 'drink'"),
        (achieve("any(at(x, user) for x in surface)"), "must be of the type item"),
        (achieve("any(True " + "for x in item " * 10 + ")"), "limit of 100,000 facts"),
        (fallback(go("table"), go("moon")), r"fallback\[1\]: there is no place 'moon'"),
        ({"subtree": "fech", "args": {"item": "coke"}}, "did you mean 'fetch'"),
        ({"subtree": "../fetch"}, "there is no subtree"),
    ],
)
def test_a_bad_node(kitchen, root, message):
    with pytest.raises(InvalidInputError, match=message):
        kitchen().run(tree(root))


WORLD = "version: 1\nthings:\n  cup: item\n  table: surface\n  box: container\n"
BOMB = "a: &a [1, 1, 1, 1, 1, 1, 1, 1, 1]\n" + "".join(
    f"{new}: &{new} [{', '.join(['*' + old] * 9)}]\n"
    for old, new in zip("abcdefg", "bcdefgh", strict=True)
)


@pytest.mark.parametrize(
    ("more", "message"),
    [
        ("  cup: item\n", r'w.yaml:6: \$.things.cup: duplicate key "cup"'),
        ("  jug: itme\n", "w.yaml:6: .*did you mean 'item'"),
        ('  "a\\e[2J": item\n', "no control character"),
        ("facts:\n  - at(cup, tabel)\n", r"w.yaml:7: \$.facts\[0\]: .*did you mean 'table'"),
        ("facts: [at(cup, table)]\n", "needs quotes around it"),
        ("facts:\n  - at(cup, table)\n  - at(cup, box)\n", "w.yaml:8: .*cannot both be true"),
        ("facts:\n  - open(box)\n  - not open(box)\n", "both true and false"),
        ("facts:\n  - open(box)\nunknown:\n  - open(box)\n", "cannot be unknown"),
        ("facts:\n  - open(box) or open(box)\n", "must be one fact"),
        ("faults:\n  - {skill: pick, fail: sliped}\n", "did you mean 'slipped'"),
        ("faults:\n  - {set: [open(box)]}\n", "with 'after', 'time' or 'every'"),
        ("domain: houshold\n", "did you mean 'household'"),
        ("facts:\n\t- open(box)\n", "w.yaml:7: not valid YAML"),
        ("facts: !!python/object/apply:os.getpid []\nhidden: !!python/name:os.x ''\n", "tag"),
        ("facts: &loop [*loop]\n", "limit of 64 levels"),
        (BOMB, "limit of 100,000 values"),
    ],
)
def test_a_bad_world(write, more, message):
    with pytest.raises(InvalidInputError, match=message):
        Engine(write("w.yaml", WORLD + more))


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("rack: bay", "rack: bya", r"d.yaml:8: \$.types.rack: .*did you mean 'bay'"),
        ("  bay:\n", "  bay: rack\n", "is a kind of itself"),
        (
            "      - carrying(pallet)\n    cost",
            "      - carrying(palet)\n    cost",
            "mean 'pallet'",
        ),
        ("  wrapped:\n", "  count:\n", "a word of the condition language"),
        ("requires:", "require:", "did you mean 'requires'"),
        ("lift {pallet}", "lift {load}", "there is no parameter 'load'"),
        ("default: 1.0", "default: 9", "the default does not fit"),
        ("default: 1.0", "$ref: 'other.json'", r"without \$ref"),
        ("type: number", "type: float", "not a valid JSON Schema"),
        ("cost: 45", "cost: 45\n    deadline: 5", "the deadline must exceed"),
        ("_), carrying(pallet)", "_), carrying(other)", "the same variables"),
        ("in_bay(tiles, gate)", "in_bay(tile, gate)", r"examples.tasks\[0\].plan: .*'tiles'"),
    ],
)
def test_a_bad_domain(write, old, new, message):
    text = (EXAMPLES / "warehouse.yaml").read_text()
    assert old in text
    with pytest.raises(InvalidInputError, match=message):
        Engine(EXAMPLES / "depot.yaml", domain=write("d.yaml", text.replace(old, new, 1)))


def test_every_kind_of_node_survives_saving(tmp_path):
    root = sequence(
        {
            "name": "n",
            "by": "model",
            "achieve": 'at(x, "x")',
            "how": do("say", text="$$5", to="$x"),
        },
        fallback({"invert": {"check": "open(a)"}}, {"subtree": "s"}, reactive=True),
        {"need": 1, "parallel": [{"guard": "on(a)", "child": {"retry": 2, "child": go("水杯")}}]},
        {"repeat": 2, "child": {"timeout": 1.5, "child": go("a")}},
    )
    data = {"version": 1, "instruction": "é", "params": {"x": "item"}, "root": root}
    save_tree(load_tree(data), tmp_path / "t.json")
    assert tree_data(load_tree(tmp_path / "t.json")) == data


def test_subtrees_take_arguments_and_nest(write, kitchen, tmp_path):
    inner = {"subtree": "put_away", "args": {"item": "$x", "container": "fridge"}}
    write("mine/chill.json", {"version": 1, "params": {"x": "drink"}, "root": inner})
    result = kitchen(subtrees=tmp_path / "mine").run(
        tree({"subtree": "chill", "args": {"x": "coke"}})
    )
    assert steps(result)[-2:] == ["place coke fridge", "close fridge"]


def test_a_subtree_may_not_call_itself(write, kitchen, tmp_path):
    write("mine/a.json", {"version": 1, "root": {"subtree": "b"}})
    write("mine/b.json", {"version": 1, "root": {"subtree": "a"}})
    assert "a > b > a" in kitchen(subtrees=tmp_path / "mine").check(tree({"subtree": "a"})).reason


@pytest.mark.parametrize(
    ("kind", "pattern"),
    [
        ("tree", "trees/*"),
        ("world", "bt_llm/robots/worlds/*"),
        ("domain", "bt_llm/robots/domains/*"),
    ],
)
def test_shipped_files_fit_the_schemas_that_an_editor_reads(kind, pattern):
    schema = json.loads((ROOT / "schemas" / f"{kind}.schema.json").read_text())
    Draft202012Validator.check_schema(schema)
    documents = [read_document(file, default=".yaml").data for file in ROOT.glob(pattern)]
    assert documents
    assert all(map(Draft202012Validator(schema).is_valid, documents))


@pytest.mark.parametrize("world", ["kitchen", "apartment"])
def test_the_household_trees_work_in_its_worlds(world):
    things = {"item": "pie", "person": "user", "container": "cupboard"}
    for name in ("fetch", "look_in", "put_away", "serve_hot", "shut_down"):
        shipped = load_tree(ROOT / f"trees/{name}.json")
        assert Engine(world).run(shipped, {each: things[each] for each in shipped.params}), name


def test_the_apartment_is_large():
    apartment = read_document(ROOT / "bt_llm/robots/worlds/apartment.yaml", default=".yaml")
    assert len(apartment.data["things"]) >= 100


@pytest.mark.parametrize("schema", [{"maximun": 1}, {"items": {"maximun": 1}}])
def test_a_misspelt_limit_is_refused(schema):
    with pytest.raises(InvalidInputError, match="did you mean 'maximum'"):
        tree(go("table"), params={"speed": schema})


def test_a_comment_cannot_swallow_part_of_a_condition(kitchen):
    with pytest.raises(InvalidInputError, match="cannot hold a # comment"):
        tree({"achieve": "on(lamp)  # first\nand open(fridge)"})
    engine = kitchen({"things": {"user": "person", "bay #1": "surface"}, "facts": []})
    assert engine.run(tree({"achieve": "robot_at('bay #1')"}))


def test_a_domain_may_range_over_a_type_that_its_own_things_do_not_fill(write):
    text = (
        (EXAMPLES / "warehouse.yaml").read_text().replace("types:", "things: {home: dock}\ntypes:")
    )
    text = text.replace("predicates:", "predicates:\n  full: {params: {rack: rack}}")
    text = text.replace("invariants:", "invariants:\n  - not any(full(b) for b in bay)")
    assert Engine(EXAMPLES / "depot.yaml", domain=write("d.yaml", text)).facts()


def test_a_value_that_is_declared_like_a_thing_gets_the_right_form(write):
    text = (EXAMPLES / "warehouse.yaml").read_text()
    domain = write("d.yaml", re.sub(r"speed: \{type.*", "speed: number", text))
    with pytest.raises(InvalidInputError, match=r"\{type: number}"):
        Engine(EXAMPLES / "depot.yaml", domain=domain)
