"""What the reply schemas allow, and that servers with a strict mode can take them."""

import pytest
from helpers import achieve, check, clashes, go, sequence, steps
from jsonschema import Draft202012Validator

from bt_llm.llm.served.schemas import without_clashes


@pytest.mark.parametrize(
    "plan",
    [
        {"parallel": [go("table"), {"wait": 1.5}], "need": 2},
        sequence({"invert": check("on(lamp)")}, go("table"), reactive=True),
        {"achieve": "robot_at(table)", "how": go("table")},
        {"repeat": 3, "until": "robot_at(table)", "child": go("table")},
        {"choose": "p", "in": "surface", "where": "at(coke, p)", "child": go("$p")},
        {"retry": 2, "child": sequence(sequence(sequence(sequence(go("table")))))},
        {"guard": "not on(lamp)", "child": achieve("any(robot_at(p) for p in (table,))")},
    ],
)
def test_a_served_model_is_offered_the_whole_format(run, scripted, plan):
    assert steps(run(plan)) == ["navigate table"]
    run(plan, planner_options={"format": "commands"})
    whole, narrow = (r.schema for r in scripted.requests)
    reply = {"restatement": "", "plan": plan}
    assert Draft202012Validator(whole).is_valid(reply)
    assert not Draft202012Validator(narrow).is_valid(reply)


@pytest.mark.parametrize(
    "settings",
    [{}, {"planner_options": {"format": "commands"}}, {"planner": "steps"}],
    ids=["whole", "commands", "steps"],
)
def test_the_schema_keeps_to_openais_strict_mode(run, scripted, settings):
    run(go("table"), **settings)
    root = without_clashes(scripted.requests[0].schema)
    depths = {}

    def depth(schema):
        assert not schema.keys() & {"allOf", "oneOf", "not", "if", "uniqueItems", "multipleOf"}
        if name := schema.get("$ref", "").removeprefix("#/$defs/"):
            return depths.get(name) or depths.setdefault(name, depth(root["$defs"][name]))
        if schema.get("type") == "object":
            assert schema["required"] == list(schema["properties"])
            assert schema["additionalProperties"] is False
            return 1 + max(map(depth, schema["properties"].values()), default=0)
        inner = [schema["items"]] if "items" in schema else schema.get("anyOf", [])
        return max(map(depth, inner), default=0)

    assert root["type"] == "object" and 1 < depth(root) <= 10 and not clashes(root)
