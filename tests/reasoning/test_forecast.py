"""What a proposal says will come of a tree."""

import pytest
from helpers import LOST_MILK, achieve, check, go, sequence, tree


@pytest.fixture
def proposed(kitchen):
    def proposed(root, **world):
        proposals = []
        kitchen(world, approve=proposals.append).run(tree(root))
        return proposals[0]

    return proposed


def test_what_is_put_back_is_no_change_but_a_round_trip_is_a_move(proposed):
    proposal = proposed(sequence(achieve("at(milk, table)"), achieve("at(milk, fridge)")))
    assert (proposal.moved, proposal.changed) == (("the milk, and back to the fridge",), ())


def test_what_only_one_branch_does_is_marked(proposed):
    either = {"branch": check("at(milk, table)"), "then": achieve("on(lamp)"), "else": {"wait": 1}}
    proposal = proposed(sequence(achieve("known(at(milk, table))"), either), **LOST_MILK)
    assert (proposal.changed, proposal.seconds) == (("perhaps the lamp is switched on",), (13, 24))


def test_a_wait_has_no_time_and_an_endless_tree_no_forecast(proposed):
    waiting = proposed(sequence({"wait": "on(lamp)"}, achieve("holding(coke)")))
    assert (waiting.moved, waiting.seconds) == (("the coke, from the table to the robot",), None)
    assert proposed({"repeat": "forever", "child": go("table")}).moved is None


def test_the_gates_warnings_come_before_the_yes(proposed):
    both = {"parallel": [achieve("on(lamp)"), {"wait": 1}]}
    endless = sequence({"repeat": "forever", "child": both}, go("table"))
    assert "no step after it" in proposed(endless).notes[0]
