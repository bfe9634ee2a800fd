"""XML trees that others wrote: how many draw, convert, or name what they lack.

python -m benchmarks.exchange.xml FOLDER... [--models FILE]

It takes each XML file with a BehaviorTree, and each tree in a raw string of a C++ file.
"""

import argparse
import re
import tempfile
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from bt_llm import InvalidInputError, draw_tree, load_tree
from bt_llm.exchange.svg import as_svg
from bt_llm.exchange.xml_import import import_xml


def tree_files(folder: Path, scratch: Path) -> Iterator[Path]:
    for file in sorted(folder.rglob("*")):
        if file.suffix == ".xml" and "<BehaviorTree" in file.read_text():
            yield file
        elif file.suffix == ".cpp":
            strings = re.findall(r'R"(\w*)\((.*?)\)\1"', file.read_text(), re.DOTALL)
            whole = (
                text
                for _, text in strings
                if re.search("<root.*<BehaviorTree.*</root>", text, re.DOTALL)
            )
            for number, text in enumerate(whole):
                (path := scratch / f"{file.stem}_{number}.xml").write_text(text)
                yield path


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="+", type=Path)
    parser.add_argument("--models", nargs="*", default=[])
    options = parser.parse_args()
    endings, causes = Counter[str](), Counter[str]()
    with tempfile.TemporaryDirectory() as scratch:
        for file in (x for folder in options.folders for x in tree_files(folder, Path(scratch))):
            try:
                draw_tree(tree := load_tree(file))
                as_svg(tree)
            except InvalidInputError as error:
                endings["not drawn"] += 1
                print(error)
                continue
            lacks = import_xml([str(file), *options.models], [], None).left_out.values()
            endings["drawn, and names what it lacks" if lacks else "drawn and converted"] += 1
            texts = (lack.partition(": ")[2] for each in lacks for lack in each)
            causes.update({re.sub(r"\{.*\}|\S+:\d+", "…", text) for text in texts})
    for text, count in [*causes.most_common(), *endings.items()]:
        print(f"{count:4} {text}")


if __name__ == "__main__":
    main()
