"""The rules that turn a message into success, a failure code, facts, readings or detections."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from bt_llm import InvalidInputError
from bt_llm.robot_api import DataFile, Template, WorldView, normalize_name, unknown_name
from bt_llm_ros.bindings.detector import Detections, Detector
from bt_llm_ros.bindings.measures import Measure, sensor_value, with_implied_range
from bt_llm_ros.messages.reading import check_text, field_at
from bt_llm_ros.messages.types import NoSuchField, has_a_header, list_type, plain_kind, type_at

_DETECTIONS = "sequence<vision_msgs/Detection3D>"
THING = "thing"  # the variable that stands for each detected thing


@dataclass(frozen=True)
class Rule:
    """One entry of a skill's `result` or a topic's `reports`."""

    status: str | None
    when: Mapping[str, Any]
    fail: str
    succeed: bool
    message: str
    facts: tuple[Template | str, ...]  # a str names a field that holds facts
    measures: tuple[Measure, ...]
    detections: Detections | None
    retry_for: float = 0  # the seconds for which a failure is taken to be one that may pass

    def applies(self, message: Any, status: str | None = None) -> bool:
        """Return whether each test passes. An unknown value is ground for a failure at most."""
        tests = [(sensor_value(message, path), test) for path, test in self.when.items()]
        if not self.fail and any(value is None for value, _ in tests):
            return False
        return self.status in (None, status) and all(_passes(*pair) for pair in tests)

    def undecided_facts(self, message: Any) -> list[tuple[str, bool]]:
        """Return the facts, with their values, that only an unknown field keeps it from stating."""
        tests = [(sensor_value(message, path), test) for path, test in self.when.items()]
        known = [pair for pair in tests if pair[0] is not None]
        if len(known) == len(tests) or not all(_passes(*pair) for pair in known):
            return []
        stated = (fact for fact in self.facts if isinstance(fact, Template))
        return [split_negation(fact.fill({})) for fact in stated if not fact.quantity]

    def stated_facts(self, message: Any, args: Mapping[str, Any]) -> Iterator[str]:
        """Yield the reports of the rule's `facts`, with the skill's arguments filled in."""
        for fact in self.facts:
            if isinstance(fact, Template):
                yield fact.fill(args)
            elif texts := field_at(message, fact):
                yield from [texts] if isinstance(texts, str) else texts

    def subjects(self) -> Iterator[Template]:
        """Yield what it reports, but for the facts that a field holds."""
        yield from (fact for fact in self.facts if isinstance(fact, Template))
        yield from (measure.subject for measure in self.measures)
        if self.detections:
            yield from filter(None, (self.detections.reading, self.detections.fact))

    def supplies(self, reading: str) -> bool:
        """Return whether the rule gives values to the reading of this name."""
        names = [measure.subject.name for measure in self.measures]
        return reading in names or bool(self.detections and self.detections.reading.name == reading)


def split_negation(report: str) -> tuple[str, bool]:
    """Return a report without its leading `not`, and whether it had none."""
    return report.removeprefix("not "), not report.startswith("not ")


def failure_code(text: str, world: WorldView) -> str:
    """Return a failure code, after checking that a binding may give it."""
    codes = dict.fromkeys([*world.failure_codes, "impossible", "stale", "failed", "robot_fault"])
    if normalize_name(text) not in codes:
        raise InvalidInputError(unknown_name("failure code", text, codes))
    return normalize_name(text)


def _passes(value: Any, test: Any) -> bool:
    if isinstance(test, Mapping) and "not" in test:
        return not _passes(value, test["not"])
    if isinstance(test, Mapping):
        return value is not None and all(
            value > bound if key == "above" else value < bound for key, bound in test.items()
        )
    return value in test if isinstance(test, list) else bool(value == test)


class RuleReader:
    """Reads rules, and checks each against the message's real type and the world's names."""

    def __init__(
        self,
        document: DataFile,
        message_type: Any,
        world: WorldView,
        params: Mapping[str, Any],
        detector: Detector,
    ) -> None:
        self._document = document
        self._type = message_type
        self._world = world
        self._params = params
        self._detector = detector

    def rules(self, location: tuple[str, ...], entries: list[dict[str, Any]]) -> tuple[Rule, ...]:
        """Return the rules of the list at this place in the file."""
        rules = []
        for index, entry in enumerate(entries):
            with self._document.at(*location, index):
                try:
                    rules.append(self._rule(entry))
                except NoSuchField:
                    if not entry.get("optional"):
                        raise
        return tuple(rules)

    def _rule(self, entry: dict[str, Any]) -> Rule:
        for path, test in entry.get("when", {}).items():
            self._check_test(path, test)
        fail, message = entry.get("fail", ""), entry.get("message", "")
        if fail.startswith("$"):
            self._field(fail, "text")
        check_text(message, self._type)
        return Rule(
            status=entry.get("status"),
            when=entry.get("when", {}),
            fail=fail if fail[:1] in ("", "$") else failure_code(fail, self._world),
            succeed=entry.get("succeed", False),
            message=message,
            facts=tuple(map(self._fact, entry.get("facts", ()))),
            measures=tuple(self._measure(*pair) for pair in entry.get("values", {}).items()),
            detections=self._detections(entry["detections"]) if "detections" in entry else None,
            retry_for=entry.get("retry_for", 0),
        )

    def _field(self, reference: str, wanted: str) -> str:
        kind = type_at(self._type, reference[1:])
        if plain_kind(kind) != wanted:
            needed = f"{wanted} field"
            raise InvalidInputError(f"{reference} is a {kind}, and a {needed} is needed")
        return reference[1:]

    def _check_test(self, path: str, test: Any) -> None:
        if isinstance(test, Mapping) and "not" in test:
            return self._check_test(path, test["not"])
        for value in test if isinstance(test, list) else [test]:
            kind = "boolean" if isinstance(value, bool) else "number"
            self._field(f"${path}", "text" if isinstance(value, str) else kind)

    def _fact(self, text: str) -> Template | str:
        if text.startswith("$"):
            kind = type_at(self._type, text[1:])
            if plain_kind(listed.element if (listed := list_type(kind)) else kind) != "text":
                raise InvalidInputError(f"{text} is a {kind}, and facts are text")
            return text[1:]
        return self._world.statement(text, self._params)

    def _measure(self, text: str, source: Any) -> Measure:
        subject = self._world.subject(text, self._params)
        quantity = subject.quantity
        source = source if isinstance(source, Mapping) else {"field": source}
        field = self._field(source["field"], quantity.value if quantity else "boolean")
        if quantity and quantity.value == "pose" and not has_a_header(self._type, field):
            raise InvalidInputError(f"${field} has no header above it, so its frame is not known")
        measure = Measure(subject, quantity, field, source.get("scale", 1))
        return with_implied_range(measure, self._type)

    def _detections(self, entry: dict[str, Any]) -> Detections:
        field = entry.get("field", "$detections")
        name = normalize_name(entry.get("reading", "pose"))
        if (kind := type_at(self._type, field[1:])) != _DETECTIONS:
            raise InvalidInputError(f"{field} is a {kind}, and a {_DETECTIONS} is needed")
        poses = {
            key: list(quantity.params.values())
            for key, quantity in self._world.quantities.items()
            if quantity.value == "pose" and len(quantity.params) == 1
        }
        if name not in poses:
            raise InvalidInputError(unknown_name("reading of one thing's pose", name, poses))
        (thing_type,) = poses[name]
        variables = {**self._params, THING: thing_type}
        reading = self._world.subject(f"{name}({THING})", variables)
        fact = None
        if "fact" in entry:
            fact = self._world.subject(entry["fact"], variables, only="fact")
        detector = self._detector.with_overrides(entry, self._world)
        return Detections(field[1:], reading, thing_type, fact, detector)
