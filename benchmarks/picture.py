"""The README's picture: the live page, while the default model mends a real failure.

python -m benchmarks.picture WORLD INSTRUCTION FILE.png
"""

import subprocess
import sys

from benchmarks.browser import chromium

_PATIENCE_MILLISECONDS = 1_800_000  # a first prompt is read slowly


def main() -> None:
    world, instruction, file = sys.argv[1:]
    command = [sys.executable, "-m", "bt_llm", "ui", "--world", world]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as ui, chromium() as browser:
        try:
            assert ui.stdout is not None
            page = browser.new_page(viewport={"width": 1500, "height": 940})
            page.set_default_timeout(_PATIENCE_MILLISECONDS)
            page.goto(ui.stdout.readline().split()[-1])
            page.get_by_label("Instruction").fill(instruction)
            page.get_by_role("button", name="Plan").click()
            page.get_by_role("button", name="Approve and run").click()
            page.locator("#outcome").wait_for()
            page.locator("#marks [data-status=failure]").last.click()
            page.locator("#details").wait_for()
            page.screenshot(path=file)
        finally:
            ui.terminate()


if __name__ == "__main__":
    main()
