"""Building, correcting, saving and running a tree in the page."""

import json

import pytest
from helpers import ROOT, achieve, do, go, sequence
from page_helpers import instruct, node, press, state
from playwright.sync_api import expect

from bt_llm import load_tree
from bt_llm.language.trees.tree_file import tree_data


@pytest.fixture
def editor(page, ui):
    """Its frames come late, as with a large tree, so that keys and clicks outrun them."""
    page.add_init_script(
        "{ const ask = requestAnimationFrame;"
        "  requestAnimationFrame = (draw) => setTimeout(() => ask(draw), 200); }"
    )
    page.goto(ui().url)
    state(page).to_have_text("Ready")
    return page


def verdict(page):
    expect(page.locator("#review")).to_have_attribute("aria-busy", "false")
    return expect(page.locator("#review"))


def keys(page, *presses):
    """Each is a key, or with a leading space some text."""
    for each in presses:
        page.keyboard.type(each[1:]) if each.startswith(" ") else page.keyboard.press(each)


def downloaded(page, act):
    with page.expect_download() as download:
        act()
    return download.value


def upload(page, path, title):
    page.locator("#file").set_input_files(path)
    expect(node(page, title)).to_be_visible()


def test_a_tree_is_built_corrected_saved_reopened_and_run_by_keyboard(editor, tmp_path, actions):
    page = editor
    page.locator("#new").press("Enter")
    expect(node(page, "empty")).to_be_focused()
    keys(page, "a", " pick", "Enter", " coke", "Enter")
    verdict(page).to_contain_text("refuted: pick(coke) needs robot_at(table)")
    expect(node(page, "do pick(coke)")).to_have_attribute("data-status", "failure")

    keys(page, "a", " achieve", "Enter", " rob", "Enter", " ta", "Enter", "Enter")
    expect(node(page, "achieve robot_at(table)")).to_be_focused()
    verdict(page).to_contain_text("refuted")
    keys(page, "Alt+ArrowUp")
    verdict(page).to_have_text("The gate: proved")
    keys(page, "ArrowDown", "a", " retry", "Shift+Enter", "Control+a", " 2", "Enter")
    keys(page, "Delete")
    expect(page.get_by_role("treeitem")).to_have_count(2)
    keys(page, "Control+z")
    verdict(page).to_have_text("The gate: proved")

    saved = downloaded(page, lambda: keys(page, "Control+s"))
    saved.save_as(file := tmp_path / saved.suggested_filename)
    retry = {"retry": 2, "child": do("pick", item="coke")}
    assert json.loads(file.read_text()) == {
        "version": 1,
        "root": sequence(achieve("robot_at(table)"), retry),
    }
    page.locator("#new").press("Enter")
    expect(node(page, "empty")).to_be_visible()
    upload(page, file, "retry 2")
    verdict(page).to_have_text("The gate: proved")
    expect(page.locator("#run-draft")).to_be_enabled()
    page.locator("#run-draft").press("Enter")
    expect(page.locator("#approval")).to_be_focused()
    keys(page, "Tab", "Tab", "Enter")
    expect(page.locator("#outcome")).to_have_text("success")
    assert actions()[-1] == "pick success"


def test_nodes_are_cut_pasted_and_unwrapped_and_a_reload_keeps_the_draft(editor, write):
    page, root = editor, sequence(go("table"), {"timeout": 90, "child": {"fallback": [go("lamp")]}})
    upload(page, write("t.json", {"version": 1, "root": root}), "timeout 90 s")
    for title, button in [
        ("do navigate(table)", "Cut"),
        ("fallback", "Paste"),
        ("timeout 90 s", "Unwrap"),
        ("fallback", "Wrap in guard"),
    ]:
        node(page, title).locator(".title").click()
        press(page, button)
    verdict(page).to_contain_text("not filled in")
    expect(page.locator(".node[data-status=failure]")).to_contain_text("guard")
    page.get_by_label("While").fill("not on(lamp)")
    verdict(page).to_have_text("The gate: proved")
    press(page, "New")
    expect(node(page, "empty")).to_be_visible()
    page.reload()
    for button in ("Undo", "Back to the run", "Draft"):
        press(page, button)
    titles = [
        "sequence",
        "guard not on(lamp)",
        "fallback",
        "do navigate(lamp)",
        "do navigate(table)",
    ]
    expect(page.locator(".node .title")).to_have_text(titles)
    page.get_by_label("Format to export").select_option("xml")
    assert (
        "<ReactiveSequence>" in downloaded(page, lambda: press(page, "Export")).path().read_text()
    )
    expect(page.locator("#draft-hint")).to_contain_text("register the condition Check")


def test_a_file_is_saved_just_as_it_was_opened(editor, write):
    either = {"branch": {"check": "on(lamp)"}, "then": {"wait": 1}, "else": {"invert": go("table")}}
    race = {
        "parallel": [either, {**achieve("on(lamp)"), "how": go("lamp")}],
        "need": 1,
        "tolerate": 0,
    }
    every = write(
        "every.json",
        {
            "version": 1,
            "keep": ["not on(microwave)"],
            "root": {"finally": go("user"), "child": race},
        },
    )
    for file in (every, *sorted((ROOT / "trees").glob("*.json"))):
        with editor.expect_response("**/palette"):
            editor.locator("#file").set_input_files(file)
        keys(editor, "Shift")
        saved = downloaded(editor, lambda: press(editor, "Save"))
        assert json.loads(saved.path().read_text()) == tree_data(load_tree(file))


def test_a_parameter_has_a_form_with_the_things_that_fit(editor, write):
    text = "version: 1\r\nparams: {what: drink}\r\nroot: {achieve: holding(what)}\r\n"
    upload(editor, write("c.yaml", text.encode("utf-16")), "achieve holding(what)")
    verdict(editor).to_contain_text("depends on the argument what")
    expect(editor.locator("#run-draft")).to_be_disabled()
    choice = editor.get_by_label("what", exact=True)
    expect(choice.locator("option")).to_have_text(["Choose…", "coke", "milk"])
    choice.select_option("milk")
    press(editor, "Run")
    expect(node(editor, "achieve holding(milk)")).to_be_visible()


def test_a_bad_file_is_named_and_xml_is_converted_or_drawn(editor, write):
    xml = "<root><BehaviorTree>{}</BehaviorTree></root>"
    editor.locator("#file").set_input_files(write("a.json", '{"version": 1,\n "root": }'))
    expect(editor.get_by_role("alert")).to_contain_text("a.json:2")
    upload(editor, write("a.xml", xml.format('<Rate><Navigate place="table"/></Rate>')), "Rate")
    expect(editor.get_by_role("alert")).to_contain_text("a.xml:1: Rate has no counterpart")
    upload(editor, write("b.xml", xml.format('<Navigate place="table"/>')), "do navigate(table)")
    verdict(editor).to_have_text("The gate: proved")


def test_the_models_tree_is_edited_and_amended_in_words(editor, server):
    change = {"replace": 1, "with": achieve("at(milk, user)")}
    server.replies = [achieve("at(coke, user)"), server.hang, change]
    instruct(editor, "bring me the coke")
    press(editor, "Decline")
    press(editor, "Edit")
    expect(editor.locator(".node .title")).to_have_text(["achieve at(coke, user)"])
    editor.get_by_label("A change in words").fill("the milk instead")
    press(editor, "Amend")
    state(editor).to_have_text("Thinking…")
    editor.get_by_label("Name", exact=True).fill("a change while it thinks")
    verdict(editor).to_contain_text("a task is under way")
    while not server.requests[1:]:
        editor.wait_for_timeout(10)
    stops = []
    editor.route("**/stop", lambda route: stops.append((route, route.fetch())))
    press(editor, "Stop")
    expect(editor.get_by_role("alert")).to_have_text("stopped by the user")
    stops[0][0].fulfill(response=stops[0][1])  # after the reply to the amendment
    verdict(editor).to_have_text("The gate: proved")
    expect(editor.get_by_role("alert")).to_have_text("stopped by the user")
    press(editor, "Undo")
    press(editor, "Amend")
    expect(node(editor, "achieve at(milk, user)")).to_be_visible()
    press(editor, "Undo")
    expect(node(editor, "achieve at(coke, user)")).to_be_visible()
