"""Parsing, spelling and checking conditions."""

import pytest
from helpers import LOST_MILK, check, tree
from hypothesis import given, settings
from hypothesis import strategies as st

from bt_llm import InvalidInputError
from bt_llm.language.conditions import spell
from bt_llm.language.conditions.parser import parse_condition


@pytest.mark.parametrize(
    ("condition", "value"),
    [
        ("at(coke, table) and not open(fridge)", "true"),
        ("at(milk, fridge)", "unknown"),
        ("not at(milk, fridge)", "unknown"),
        ("at(coke, table) or at(milk, fridge)", "true"),
        ("at(coke, user) or at(milk, fridge)", "unknown"),
        ("at(coke, user) and at(milk, fridge)", "false"),
        ("holding(milk)", "false"),
        ("known(at(milk, fridge))", "false"),
        ("known(at(coke, fridge))", "true"),
        ("known(at(coke, table) or at(milk, table))", "true"),
        ("any(at(x, table) for x in drink)", "true"),
        ("any(at(x, table) for x in drink if x != coke)", "unknown"),
        ("all(at(x, counter) for x in item if x not in drink)", "true"),
        ("all(at(x, counter) for x in [apple, coke])", "false"),
        ("any(at(x, p) for x in fruit for p in surface)", "true"),
        ("any(open(x) for x in place)", "false"),
        ("count(at(x, counter) for x in item) >= 2", "true"),
        ("count(at(x, counter) for x in item) == 2", "unknown"),
        ("count(at(x, counter) for x in item) != 1", "true"),
        ("count(at(x, counter) for x in item) > 3", "false"),
        ("count(at(x, counter) for x in item) < 2", "false"),
        ("2 <= count(at(x, counter) for x in item) <= 3", "true"),
        ("count(at(coke, table) for x in item) == 4", "true"),
        ('any(at("coke", table) for coke in fruit)', "true"),
    ],
)
def test_three_valued_logic(kitchen, condition, value):
    engine = kitchen(LOST_MILK)
    either = {"fallback": [check(condition), {"invert": check(condition)}]}
    if value == "unknown":
        assert engine.run(tree(either)).reason.startswith("unknown: ")
    else:
        assert engine.run(
            tree(check(condition) if value == "true" else {"invert": check(condition)})
        )


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("__import__('os').system('true')", "is no condition"),
        ("at(coke.x, user)", "is no name"),
        ("at(7up, user)", "needs quotes"),
        ("weight(coke) = 1", "goes after =="),
        ("weight(coke) -= 1", "Only an effect has"),
        ("at(coke", "cannot read"),
        ("coke", "is no condition"),
        ("at(item=coke)", "is no condition"),
        ("count(at(x, user) for x in item)", "must look like count"),
        ("coke > apple", "cannot be compared"),
        ("not " * 40 + "open(a)", "nest at most"),
        ("-" * 9000 + "a", "nest at most"),
        ("open(a) or " * 1000 + "open(a)", "limited to 10,000"),
        ("", "cannot read"),
        ("open(\0)", "cannot read"),
    ],
)
def test_anything_else_is_refused(text, cause):
    with pytest.raises(InvalidInputError, match=cause):
        parse_condition(text)


names = st.sampled_from(["a", "x", "on", "水杯", '"7up"', '"x"', '"None"', "'it\\'s'", '"a b"'])
conditions = st.recursive(
    st.builds("at({}, {})".format, names, names) | st.builds("{} != {}".format, names, names),
    lambda inner: st.one_of(
        *(
            st.builds(form.format, inner, inner)
            for form in (
                "({} and {})",
                "({} or {})",
                "(not {})",
                "known({})",
                "any({} for x in item if {})",
                "count({} for x in [a, x]) < 2",
            )
        )
    ),
)


@given(conditions)
@settings(derandomize=True, deadline=None, database=None)
def test_a_condition_reads_back_as_it_was_written(text):
    condition = parse_condition(text, ["a"])
    assert parse_condition(spell(condition, frozenset("a")), ["a"]) == condition
