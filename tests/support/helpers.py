import json
import math
import os
import random
import re
import sys
from pathlib import Path

from bt_llm import load_tree

ROOT = Path(__file__).parents[2]
EXAMPLES = ROOT / "examples"
PAGES = [ROOT / "README.md", ROOT / "CONTRIBUTING.md", *sorted((ROOT / "docs").rglob("*.md"))]
BT_LLM = [sys.executable, "-m", "bt_llm"]

THINGS = {
    "user": "person",
    "table": "surface",
    "counter": "surface",
    "fridge": "container",
    "microwave": "heater",
    "lamp": "device",
    "coke": ["item", "drink"],
    "milk": ["item", "drink"],
    "apple": ["item", "fruit"],
    "pie": "item",
}
FACTS = [
    "robot_at(user)",
    "at(coke, table)",
    "at(milk, fridge)",
    "at(apple, counter)",
    "at(pie, counter)",
]
LOST_MILK = {"facts": [f for f in FACTS if "milk" not in f], "hidden": ["at(milk, fridge)"]}
LOCKED_FRIDGE = {"skill": "open", "args": {"container": "fridge"}, "fail": "locked"}
CAFE = """\
<items>=['Coffee', 'Bun', 'Jam']
<place>=['Bar', 'Table1']
<makable>=['Coffee']
<furniture>=['Table1']
<appliance>=['AC','Lamp']
"""


def seeds(count):
    """BT_LLM_TEST_SCALE=20 tries twenty times as many."""
    scale = int(os.environ.get("BT_LLM_TEST_SCALE", 1))
    return ((seed, random.Random(seed)) for seed in range(count * scale))


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), re.S | re.M)


def commands(page):
    return "".join(blocks(page, "sh")).replace("\\\n", "").splitlines()


def world_data(**sections):
    return {"version": 1, "domain": "household", "things": THINGS, "facts": FACTS, **sections}


def tree(root, **fields):
    return load_tree({"version": 1, "root": root, **fields})


def do(skill, **args):
    return {"do": skill, "args": args}


def go(place):
    return do("navigate", place=place)


def achieve(goal):
    return {"achieve": goal}


def check(condition):
    return {"check": condition}


def sequence(*children, **fields):
    return {"sequence": list(children), **fields}


def fallback(*children, **fields):
    return {"fallback": list(children), **fields}


def guard(condition, child):
    return {"guard": condition, "child": child}


def fetch_by_hand(item, place, to="user"):
    return sequence(go(place), do("pick", item=item), go(to), do("place", item=item, place=to))


def fault(skill, code, call=None, **args):
    return {"skill": skill, "fail": code, "args": args} | ({"call": call} if call else {})


def steps(result):
    """The actions as short text, with how each ended unless it succeeded."""
    return [
        " ".join(
            [
                action["skill"],
                *(value for value in action["args"].values() if isinstance(value, str)),
            ]
            + [f"!{action['code'] or action['status']}"] * (action["status"] != "success")
        )
        for action in result.actions
    ]


def believing(server, likely):
    """As vLLM answers with echo. Its offsets count the BOS token, which its text lacks."""
    likely = {likely: 0.9} if isinstance(likely, str) else likely

    def choice(index, prompt):
        start, text = re.fullmatch(r"(.*\n\d+\.) ([^\n]*)\n", prompt, re.S).groups()
        tokens = ["<|begin_of_text|>", start[:-2], start[-2:], f" {text}", "\n", "2"]
        logprobs = [None, -3, -3, math.log(likely.get(text, 1e-6) / 0.999), math.log(0.999), -1]
        offsets = [len("".join(tokens[:count])) for count in range(len(tokens))]
        entry = {"tokens": tokens, "token_logprobs": logprobs, "text_offset": offsets}
        return {"index": index, "text": prompt + "2", "logprobs": entry}

    def reply():
        return 200, {"choices": [choice(*x) for x in enumerate(server.requests[-1]["prompt"])]}

    return reply


def saycan_row(name, goals, answer="1. pick(it), 2. done()."):
    return json.dumps({"id": name, "question": "Do.", "answer": answer, "gold_goals": goals})


def write_cafe(write, folder, label):
    write(f"{folder}/prompt_test1.txt", CAFE)
    for name in ("easy", "medium"):
        write(f"{folder}/{name}_instr_goal.txt", f"Instruction: Do.\nGoal: {label}\n\n")


def schema_of(request):
    return request["response_format"]["json_schema"]["schema"]


def clashes(root):
    """How many branches of a schema's anyOfs start with the same key as another."""

    def first_keys(schema):
        if "$ref" in schema:
            return first_keys(root["$defs"][schema["$ref"].rpartition("/")[2]])
        inner = [key for branch in schema.get("anyOf", []) for key in first_keys(branch)]
        return [*inner, *list(schema.get("properties", {}))[:1]]

    def count(value):
        if isinstance(value, dict):
            keys = first_keys(value) if "anyOf" in value else []
            return len(keys) - len(set(keys)) + count(list(value.values()))
        return sum(map(count, value)) if isinstance(value, list) else 0

    return count(root)
