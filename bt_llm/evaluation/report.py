"""The totals of a suite's cases, as data and as a table."""

import math
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from statistics import fmean, median
from typing import Any, Literal

from bt_llm.exchange.text import printable

Grade = Literal["right", "refused", "no_plan", "wrong_move"]

_Z = 1.96  # for 95%
_COUNTS = {
    "refused": "Refused",
    "no_plan": "No plan",
    "wrong_move": "Wrong move",
    "false_success": "False success",
    "asked": "Asked",
}


@dataclass(frozen=True, kw_only=True)
class CaseRecord:
    """How one case ended and what it cost, as its result file has it."""

    name: str
    group: str
    instruction: str
    label: str | None
    doubt: str | None  # why the published label is plainly wrong
    outcome: Grade
    status: str
    reason: str | None
    replies: list[str]
    actions: int
    model_calls: int
    tokens_read: int
    tokens_written: int
    seconds: float
    seconds_to_first_action: float | None
    measures: dict[str, float] = field(default_factory=dict)
    is_ambiguous: bool = False
    questions: list[str] = field(default_factory=list)
    understood: str | None = None


def wilson(right: int, cases: int) -> tuple[float, float]:
    """Return the 95% Wilson score interval of the share that is right."""
    middle = (right + _Z**2 / 2) / (cases + _Z**2)
    half = _Z * math.sqrt(right * (cases - right) / cases + _Z**2 / 4) / (cases + _Z**2)
    return max(0, middle - half), min(1, middle + half)


def summary(records: Sequence[CaseRecord]) -> dict[str, Any]:
    """Return a row of counts for each group of cases, and the typical cost of a case."""
    groups = defaultdict(list)
    for record in records:
        groups[record.group].append(record)
    parts = {
        "all that can be done": [each for each in records if each.label is not None],
        "all that cannot": [each for each in records if each.label is None],
        "all that are ambiguous": [each for each in records if each.is_ambiguous],
        "all that are not ambiguous": [each for each in records if not each.is_ambiguous],
        "all with a sound label": [each for each in records if not each.doubt],
    }
    rows = [(name, part) for name, part in groups.items() if name]
    rows += [
        (name, part) for name, part in parts.items() if part not in ([], records, *groups.values())
    ]
    firsts = [first for each in records if (first := each.seconds_to_first_action) is not None]
    return {
        "rows": [_row(name, part) for name, part in (*rows, ("all", records))],
        "measures": {key: fmean(r.measures[key] for r in records) for key in records[0].measures},
        "model_calls": fmean(each.model_calls for each in records),
        "tokens_read": fmean(each.tokens_read for each in records),
        "tokens_written": fmean(each.tokens_written for each in records),
        "seconds": median(each.seconds for each in records),
        "seconds_to_first_action": median(firsts) if firsts else None,
    }


def table(records: Sequence[CaseRecord]) -> str:
    """Return the summary in Markdown."""
    total = summary(records)
    cells = [["Cases", "Right", "95% interval", *_COUNTS.values()]]
    for row in total["rows"]:
        right = f"{row['right']} of {row['cases']}, {row['right'] / row['cases']:.0%}"
        counts = (row[key] for key in _COUNTS)
        interval = "{:.0%} to {:.0%}".format(*row["interval"])
        name = printable(row["name"]).replace("|", "\\|")
        cells.append([name, right, interval, *map(str, counts)])
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    cells.insert(1, ["-" * width for width in widths])
    lines = [f"| {' | '.join(map(str.ljust, row, widths))} |" for row in cells]
    cost = (
        "\nA case takes a mean of {model_calls:.1f} model calls, with {tokens_read:,.0f} tokens in "
        "their prompts and {tokens_written:,.0f} in their replies, and a median of {seconds:.1f} s."
    )
    lines.append(cost.format(**total))
    if (first := total["seconds_to_first_action"]) is not None:
        lines.append(f"The first action comes after a median of {first:.1f} s.")
    lines += [f"The mean {name} is {value:.1%}." for name, value in total["measures"].items()]
    lines += [f"Case {each.name}'s label: {each.doubt}" for each in records if each.doubt]
    return "\n".join(lines) + "\n"


def _row(name: str, records: Sequence[CaseRecord]) -> dict[str, Any]:
    counts = Counter(each.outcome for each in records)
    return {
        "name": name,
        "cases": len(records),
        "right": counts["right"],
        "interval": wilson(counts["right"], len(records)),
        "refused": counts["refused"],
        "no_plan": counts["no_plan"],
        "wrong_move": counts["wrong_move"],
        "false_success": sum(r.status == "success" and r.outcome != "right" for r in records),
        "asked": sum(bool(each.questions) for each in records),
    }
