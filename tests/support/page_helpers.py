"""What a person does in the page."""

from playwright.sync_api import expect

expect.set_options(timeout=60_000)


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def instruct(page, text):
    page.get_by_label("Instruction").fill(text)
    expect(page.locator("#plan")).to_be_enabled()
    page.keyboard.press("Enter")


def node(page, title):
    return page.get_by_role("treeitem").filter(
        has=page.locator(".title").and_(page.get_by_text(title, exact=True))
    )


def place(page, name):
    return page.locator(".place").filter(has=page.locator("b", has_text=name))


def tab(page, name):
    page.get_by_role("tab", name=name).click()


def state(page):
    return expect(page.locator("#state"))
