"""How well a model tells the things that some words mean from near misses.

python -m benchmarks.names FILE [--model NAME] [--base-url URL]
"""

import argparse
from collections import Counter
from contextlib import closing
from pathlib import Path

from bt_llm.events import Events
from bt_llm.language.files.documents import read_document
from bt_llm.llm.choice import LazyModel
from bt_llm.planners.understanding.resolver import DOUBTFUL, SURE, Resolver


def main() -> None:
    """Print how many pairs of each sort would be taken, offered and passed over."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path)
    parser.add_argument("--model")
    parser.add_argument("--base-url")
    options = parser.parse_args()
    names = read_document(options.file, default=".yaml").data["names"]
    with closing(LazyModel(options.model, options.base_url, print)) as model:
        resolver = Resolver(model, Events(float))
        for sort in ("means", "not"):
            pairs = ((words, thing) for words in names for thing in names[words].get(sort, ()))
            print(sort, dict(Counter(_fate(resolver.chance(*pair)) for pair in pairs)))


def _fate(chance: float) -> str:
    return "taken" if chance >= SURE else "offered" if chance >= DOUBTFUL else "passed over"


if __name__ == "__main__":
    main()
