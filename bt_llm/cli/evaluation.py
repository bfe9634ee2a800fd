"""`bt-llm eval`."""

import sys
from argparse import Namespace
from contextlib import closing
from dataclasses import asdict, replace
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING

from bt_llm.cli.options import SUITES, check_count
from bt_llm.cli.output import Output
from bt_llm.errors import InvalidInputError
from bt_llm.exchange.text import printable
from bt_llm.language.names import unknown_name
from bt_llm.result import Result
from bt_llm.robots.catalog import DEFAULT_WORLD

if TYPE_CHECKING:
    from bt_llm.evaluation.suites.case import Case

_MAX_EPISODES = 100_000
_SEEDED = {"faults": 100, "tabletop": 50}  # with their usual number of episodes
_TAKEN_BY = {
    "data": ("household", "saycan", "obtea"),
    "split": ("household", "obtea", "virtualhome"),
    "doubts": set(SUITES) - {"faults"},
    "only": set(SUITES) - {"faults"},
    "out": set(SUITES) - {"faults"},
}


def evaluate(options: Namespace, output: Output) -> Result:
    """Run a suite, and print its table."""
    _check_options(options)
    count = options.episodes or _SEEDED.get(options.suite, 0)
    seeds = range(options.seed, options.seed + count)
    run = _compare_recovery if options.suite == "faults" else _run_suite
    run(options, output, seeds)
    return Result(status="success")


def _check_options(options: Namespace) -> None:
    check_count("--episodes", options.episodes, _MAX_EPISODES)
    if options.world not in (DEFAULT_WORLD, options.suite) or options.domain:
        raise InvalidInputError("a suite has its own worlds, so it takes no --world or --domain")
    if options.robot not in ("sim", "pyrobosim" if options.suite == "faults" else options.suite):
        raise InvalidInputError(f"{options.suite} does not run on the robot {options.robot}")
    for name, suites in _TAKEN_BY.items():
        if getattr(options, name) is not None and options.suite not in suites:
            raise InvalidInputError(f"the suite {options.suite} takes no --{name}")
    if options.suite in ("saycan", "obtea") and not options.data:
        raise InvalidInputError("this suite's files are not shipped, so name them with --data")
    if options.suite == "virtualhome" and (options.planner != "tree" or options.model):
        raise InvalidInputError("this suite starts from symbolic goals, with no planner or model")
    if options.suite == "faults" and options.planner != "tree":
        raise InvalidInputError("this suite measures recovery, with the planner tree")


def _compare_recovery(options: Namespace, output: Output, seeds: range) -> None:
    from bt_llm.evaluation.faults import comparison

    modes = [options.replan] if options.replan else comparison.MODES
    model = {key: vars(options)[key] for key in ("model", "base_url", "model_timeout", "threads")}
    scores = comparison.evaluate(seeds, modes, options.robot, **model)
    output.write(comparison.table(scores), None)
    output.fields["scores"] = {mode: asdict(score) for mode, score in scores.items()}
    output.fields["model_calls"] = sum(score.model_calls for score in scores.values())


def _run_suite(options: Namespace, output: Output, seeds: range) -> None:
    from bt_llm.evaluation import report
    from bt_llm.evaluation.folder import Evaluation
    from bt_llm.llm.choice import LazyModel

    cases, records = _cases(options, seeds), []
    is_own_file = options.suite == "household" and options.data
    settings = {
        "suite": options.suite,
        "data": options.data and Path(options.data).name,
        "split": options.split or ("all" if is_own_file else "development"),
        "model": options.model,
        "engine": {
            "planner": options.planner,
            "planner_options": dict(options.planner_option),
            "replan": options.replan or ("off" if options.suite == "virtualhome" else None),
            "subtrees": options.subtrees,
        },
    }
    folder = Path(options.out or f"eval-{options.suite}-{options.planner}").expanduser()
    say = partial(print, file=sys.stderr, flush=True)
    model = LazyModel(options.model, options.base_url, say, options.model_timeout, options.threads)
    with closing(model):
        evaluation = Evaluation(folder, settings, model)
        for record, is_old in evaluation.records(cases):
            records.append(record)
            time = "earlier" if is_old else f"{record.seconds:.0f} s"
            outcome = f"{record.outcome.replace('_', ' '):10} {time:>7}"
            what = printable(f"{record.name}: {record.instruction}")
            say(f"{len(records)}/{len(cases)} {outcome}  {what}")
    output.fields["scores"] = summary = report.summary(records)
    output.fields["model_calls"] = sum(record.model_calls for record in records)
    table = report.table(records)
    evaluation.conclude({"scores": summary, "records": list(map(asdict, records))}, table)
    output.write(table, None)
    say(printable(f"The results and each case's log are in {folder}."))


def _cases(options: Namespace, seeds: range) -> "list[Case]":
    from bt_llm.evaluation.suites.case import Selection
    from bt_llm.language.files.documents import read_document
    from bt_llm.language.files.schemas import validate

    data = None if options.data is None else Path(options.data).expanduser()
    suite = import_module(f"bt_llm.evaluation.suites.{options.suite}")
    cases: list[Case] = list(suite.cases(Selection(data, options.split, seeds)))
    if options.doubts is not None:
        validate(
            file := read_document(Path(options.doubts).expanduser(), default=".yaml"), "doubts"
        )
        cases = [replace(c, doubt=file.data["doubts"].get(c.name, c.doubt)) for c in cases]
    if options.only is not None:
        wanted = {name.strip() for name in options.only.split(",")}
        valid = dict.fromkeys(key for case in cases for key in (case.group, case.name) if key)
        for name in sorted(wanted - valid.keys()):
            raise InvalidInputError(unknown_name("case or group", name, valid))
        cases = [case for case in cases if wanted & {case.name, case.group}]
    if not cases:
        raise InvalidInputError(f"{data}: it has no cases")
    return cases[: options.episodes]
