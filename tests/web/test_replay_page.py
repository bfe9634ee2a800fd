"""A recorded run as one file, and how the page draws a tree."""

import itertools
import json

import pytest
from helpers import FACTS, THINGS, achieve, check, fallback, go, sequence, tree
from playwright.sync_api import expect

from bt_llm.exchange.svg import as_svg

HOSTILE = "</script><img src=x onerror=alert(1)> & $style <!--"
COLOUR = "(element) => getComputedStyle(element).color"
LEAST_PIXELS = """Math.min(...[...document.querySelectorAll(".node :is(.title, small)")].map((x) =>
    parseFloat(getComputedStyle(x).fontSize) * x.closest(".node").getBoundingClientRect().width
    / x.closest(".node").offsetWidth))"""
BROKEN_WORDS = """[...document.querySelectorAll(".node .title")].flatMap((x) => [...x.childNodes])
    .filter((text) => /^[a-z_]+ ?$/.test(text.data ?? "")).filter((text) => {
        const range = new Range();
        range.setStart(text, 0), range.setEnd(text, text.data.trim().length);
        return range.getClientRects().length > 1;
    }).map((text) => text.data)"""
NAMES = [
    "fetch",
    "把客厅茶几上那只蓝色的陶瓷水杯小心地拿到厨房的水槽旁边并且不要打翻任何东西",
    "a_name_without_any_space_" * 3,
    "go all the way round the long table in the meeting room and come back",
]


@pytest.fixture
def replay(page, kitchen, cli, tmp_path):
    def replay(task, **world):
        log, file = tmp_path / "run.jsonl", tmp_path / "run.html"
        with kitchen(world, log=log, replan="engine") as engine:
            engine.run(task)
        assert cli("replay", log, "-o", file)[0] == 0
        page.goto(file.as_uri())

    return replay


def tree_of(size):
    """It has groups of nine nodes under one root."""
    names = itertools.cycle(NAMES)

    def leaves(count):
        return [{"name": next(names), **check("True")} for _ in range(count)]

    groups = [
        {"name": next(names), **sequence(*leaves(2), fallback(*leaves(3)), *leaves(2))}
        for _ in range((size - 1) // 9)
    ]
    return tree(sequence(*groups, *leaves((size - 1) % 9)), instruction=NAMES[1])


def assert_apart(boxes):
    for one, other in itertools.combinations(boxes, 2):
        sides = (("left", "right"), ("top", "bottom"))
        assert any(one[b] <= other[a] or other[b] <= one[a] for a, b in sides), (one, other)


def boxes(locator):
    return locator.evaluate_all("(all) => all.map((each) => each.getBoundingClientRect().toJSON())")


def is_within(inner, outer):
    low, high = ("left", "top"), ("right", "bottom")
    return all(inner[k] >= outer[k] for k in low) and all(inner[k] <= outer[k] for k in high)


@pytest.mark.parametrize("size, direction", [(10, "right"), (200, "right"), (200, "down")])
def test_nothing_overlaps_and_every_label_can_be_read(page, replay, size, direction):
    replay(tree_of(size))
    page.get_by_label("Layout").select_option(direction)
    cards = boxes(page.get_by_role("treeitem"))
    assert len(cards) == size and all(map(is_within, boxes(page.locator(".node .title")), cards))
    assert_apart(cards)
    assert (cards[0]["bottom"] < cards[1]["top"]) == (direction == "down")
    assert page.evaluate(LEAST_PIXELS) >= 11.5 and page.evaluate(BROKEN_WORDS) == []


def test_fit_folds_a_large_tree_and_the_minimap_leads_anywhere(page, replay):
    replay(tree_of(100))
    expect(page.locator("#minimap")).to_be_visible()
    last = page.get_by_role("treeitem").last
    expect(last).not_to_be_in_viewport()
    page.locator("#minimap").click(position={"x": 100, "y": 104})
    expect(last).to_be_in_viewport()
    page.get_by_role("button", name="Fit").click()
    cards, (viewport,) = boxes(page.get_by_role("treeitem")), boxes(page.locator("#viewport"))
    assert len(cards) == 12 and all(is_within(card, viewport) for card in cards)
    assert page.evaluate(LEAST_PIXELS) >= 11.5
    expect(page.locator("#minimap")).to_be_hidden()
    expect(page.get_by_role("treeitem").last).to_contain_text("+8")


def test_nodes_have_the_usual_signs_and_shapes(page, replay):
    both = {"parallel": [check("True"), {"retry": 2, "child": go("table")}]}
    replay(tree(sequence(fallback(check("False"), both, reactive=True))))
    expect(page.locator(".sign")).to_have_text(["→", "R?", "⇉", "n"])
    shapes = page.get_by_role("treeitem").evaluate_all("(all) => all.map((x) => x.dataset.shape)")
    assert shapes[-3:] == ["condition", "decorator", "action"]


def test_a_large_belief_is_filtered_and_pushes_nothing_away(page, replay):
    screws = {f"screw_{number}": "item" for number in range(600)}
    replay(
        tree(go("table")),
        things={**THINGS, **screws},
        facts=[*FACTS, *(f"at({x}, counter)" for x in screws)],
    )
    expect(page.locator("#activity li").first).to_be_in_viewport()
    assert page.locator("#belief").bounding_box()["height"] < 450
    page.get_by_label("Filter the belief").fill("screw_599")
    expect(page.locator("#world")).to_have_text("counterscrew_599")


@pytest.mark.parametrize("size", [10, 200])
def test_nor_in_the_exported_picture(page, write, size):
    page.goto(f"file://{write('tree.svg', as_svg(tree_of(size)))}")
    sheet, *cards = boxes(page.locator("rect"))
    heading, *lines = boxes(page.locator("text"))
    assert len(cards) == size and all(is_within(box, sheet) for box in (heading, *cards))
    assert all(any(is_within(line, card) for card in cards) for line in lines)
    assert_apart(cards)


def test_text_stays_text(page, replay):
    things = {**THINGS, HOSTILE: "item"}
    root = {"name": HOSTILE, **achieve(f"holding({HOSTILE!r})")}
    replay(
        tree(root, instruction=HOSTILE), things=things, facts=[*FACTS, f"at({HOSTILE!r}, table)"]
    )
    for part in ("#task", "#nodes", "#world", "#activity"):
        expect(page.locator(part)).to_contain_text(HOSTILE)
    expect(page.locator("img")).to_have_count(0)
    expect(page.locator("#instruction")).to_be_hidden()


def test_a_partial_outcome_lists_what_is_undone_left_and_assumed(page, replay, cli, tmp_path):
    replay(tree(go("table")))
    expect(page.locator("#aftermath")).to_be_hidden()
    usual = [page.locator(x).evaluate(COLOUR) for x in ("#outcome", "body", "#stop")]
    result = {
        "status": "partial",
        "reason": HOSTILE,
        "undone": [{"what": "at(tea, user)", "code": "locked", "reason": HOSTILE}],
        "left": [{"what": HOSTILE, "certain": True}, {"what": "on(lamp)", "certain": False}],
        "assumed": [HOSTILE, "\u202eat(coke, table)"],
    }
    log, file = tmp_path / "run.jsonl", tmp_path / "run.html"
    ending = json.dumps({"kind": "result", "time": 9, "data": result})
    log.write_text("\n".join([*log.read_text().splitlines()[:-1], ending]))
    assert cli("replay", log, "-o", file)[0] == 0
    page.reload()
    expect(page.locator("#outcome")).to_have_text(f"partial: {HOSTILE}")
    assert page.locator("#outcome").evaluate(COLOUR) not in usual
    for title, lines in {
        "Not done": [f"at(tea, user): {HOSTILE}"],
        "Left changed": [HOSTILE],
        "May be left changed": ["on(lamp)"],
        "Assumed, and not seen": [HOSTILE, "\\u202eat(coke, table)"],
    }.items():
        expect(page.get_by_role("list", name=title, exact=True).locator("li")).to_have_text(lines)
    expect(page.locator("img")).to_have_count(0)
    page.get_by_label("Previous action").click()
    expect(page.locator("#aftermath")).to_be_hidden()


def test_each_session_of_a_log_has_its_own_world_and_ending(page, replay, tmp_path):
    replay(tree(achieve("holding(coke)"), instruction="First"))
    log = tmp_path / "run.jsonl"
    log.write_text(crashed := log.read_text()[:-20])
    replay(tree(go("attic")), things={"attic": "surface"}, facts=[])
    expect(page.locator("#outcome")).to_have_text("success")
    expect(page.locator("#task")).to_be_empty()
    expect(page.locator("#world")).not_to_contain_text("coke")
    expect(page.locator("#activity")).to_contain_text("The run ended: unknown")
    page.get_by_label("Timeline").fill(str(crashed.count("\n")))
    expect(page.locator("#outcome")).to_have_text("unknown: the log ends before the run did")
    expect(page.locator("#world")).to_contain_text("robot with coke")


def test_the_keyboard_opens_searches_and_zooms(page, replay):
    replay(tree(achieve("at(coke, user) and at(apple, user)")))
    items = page.get_by_role("treeitem")
    expect(items).to_have_count(4)
    page.get_by_label("Follow").focus()
    for key in ("Tab", "ArrowDown", "ArrowDown", "ArrowRight", "ArrowRight"):
        page.keyboard.press(key)
    expect(page.locator("#details")).to_contain_text("sequence")
    expect(items).to_have_count(8)
    before = items.first.bounding_box()["width"]
    page.keyboard.press("+")
    assert items.first.bounding_box()["width"] == pytest.approx(1.25 * before, 0.01)
    page.get_by_label("Search the tree").press_sequentially("do pick(app")
    expect(page.locator("#matches")).to_have_text("1 found")
    expect(page.locator(".match")).to_be_in_viewport()


def test_only_the_engines_steps_start_folded(page, replay):
    detour = {**achieve("robot_at(table)"), "how": sequence(go("counter"), go("table"))}
    replay(tree(sequence(detour, achieve("robot_at(user)"))))
    expect(page.locator(".node[data-kind=do]")).to_have_count(2)


def test_light_and_dark(page, replay):
    replay(tree(check("True")))
    grounds = set()
    for scheme in ("light", "dark"):
        page.emulate_media(color_scheme=scheme)
        grounds.add(page.evaluate("getComputedStyle(document.body).backgroundColor"))
    assert len(grounds) == 2


def test_a_moment_looks_the_same_from_whichever_side_it_is_reached(page, replay):
    lap = {"each": "x", "in": "surface", "child": achieve("at(coke, x)")}
    replay(tree({"repeat": 20, "child": lap}))

    def view_at(count):
        page.get_by_label("Timeline").fill(str(count))
        page.evaluate("new Promise(requestAnimationFrame)")
        return page.locator("main").inner_text()

    counts = [499, 500, 501, 777, 1000, 1200]
    forwards = list(map(view_at, counts))
    assert forwards == list(map(view_at, reversed(counts)))[::-1] and len(set(forwards)) > 3


def test_replay_serves_the_same_page(page, replay, start, tmp_path):
    replay(tree(achieve("holding(coke)")))
    saved = page.locator("main").inner_text()
    page.goto(start("replay", tmp_path / "run.jsonl").url)
    assert page.locator("main").inner_text() == saved and "robot with coke" in saved
