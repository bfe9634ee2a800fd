"""A robot of one's own: one function for each skill of the warehouse domain."""

import sys
from pathlib import Path

import bt_llm


def drive(bay, speed, cancelled):
    print(f"driving to {bay} at {speed} m/s")
    cancelled.wait(0.1)  # a real one polls its drive here, and brakes once this is set


def lift(pallet):
    print(f"lifting {pallet}")


def lower(pallet, bay):
    print(f"lowering {pallet} into {bay}")


def wrap(pallet):
    raise bt_llm.SkillError("no_film", "the roll is empty")


here = Path(__file__).parent
skills = {"drive": drive, "lift": lift, "lower": lower, "wrap": wrap}
engine = bt_llm.Engine(here / "depot.yaml", robot=skills, approve=True)  # or else it asks
result = engine.run(bt_llm.load_tree(here / "swap_pallets.json"))
print(result.status, result.facts)
sys.exit(not result)
