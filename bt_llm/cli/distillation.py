"""`bt-llm distill`."""

import sys
from argparse import Namespace
from contextlib import closing
from pathlib import Path

from tqdm import tqdm

from bt_llm.cli.options import check_count
from bt_llm.cli.output import Output
from bt_llm.distill.folder import Distillation, require_training_extra
from bt_llm.errors import InvalidInputError
from bt_llm.exchange.text import printable
from bt_llm.llm.choice import LazyModel
from bt_llm.llm.embedded.store import DEFAULT_MODEL, fetch_weights
from bt_llm.llm.model import is_distilled
from bt_llm.result import Result
from bt_llm.robots.catalog import find_file, load_domain_file, load_world

_MAX_EXAMPLES = 200_000
_MAX_EPOCHS = 100


def distill(options: Namespace, output: Output) -> Result:
    """Make the training data and train on it, or do the one --stage of these."""
    check_count("--examples", options.examples, _MAX_EXAMPLES)
    check_count("--epochs", options.epochs, _MAX_EPOCHS)
    file = options.domain and find_file("domain", options.domain)
    domain = load_domain_file(file) if file else load_world(options.world).domain
    folder = Distillation(path := Path(options.out).expanduser(), domain, _say)
    base, calls = None, 0
    if options.stage != "data":  # a wrong base is named before hours go into the data
        require_training_extra()
        base = fetch_weights(options.base, _say)
    if options.stage != "train":
        teacher = LazyModel(
            options.model, options.base_url, _say, options.model_timeout, options.threads
        )
        with closing(teacher):
            if is_distilled(teacher):
                raise InvalidInputError("a distilled model cannot teach, as it only writes plans")
            name = _public_name(options.model or DEFAULT_MODEL)
            calls = folder.make_data(teacher, name, options.examples, options.seed)
    if base:
        folder.train(base, _public_name(options.base), options.epochs)
        scores = "Of {cases} held-out wordings, {before} were right before and {after} are now."
        output.say(f"{scores.format(**folder.manifest['scores'])} Use it with --model {path}")
    else:
        output.say(f"{path / 'train.jsonl'} has {folder.manifest['counts']['examples']} examples.")
    output.fields["distilled"] = folder.manifest
    return Result(status="success", model_calls=calls)


def _public_name(model: str) -> str:
    """Return a model's name without its folders, since a model card is passed on."""
    path = Path(model).expanduser()
    return path.resolve().name if path.exists() else model


def _say(text: str) -> None:
    tqdm.write(printable(text), sys.stderr)
