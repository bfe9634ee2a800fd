version: 1
name: tabletop
description: A gripper over a table, with a camera and a force sensor in its wrist.

types:
  thing:
  item: thing
  place: thing
  block: [item, place]
  cup: item

things:
  table: place
  bin: place

predicates:
  at:
    params: {item: item, place: place}
    description: the item is on the table, on top of a block, or thrown away in the bin
  holding:
    params: {item: item}
    description: the gripper has lifted the item
  above:
    params: {thing: thing}
    description: the gripper is above it
  parked:
    description: the gripper is back at its start

readings:
  weight:
    params: {item: item}
    value: number
    description: in kilograms
    noise: 0.015
  from_left:
    params: {item: item}
    value: number
    description: in metres
    live: true
  pose:
    params: {item: item}
    value: pose
    description: where the camera sees the item

exclusive:
  - at(item, _), holding(item)
  - holding(_)
  - above(_)
  - above(_), parked()

skills:
  pick:
    description: pick up {item}
    params: {item: item}
    requires:
      - not any(holding(x) for x in item)
      - not at(item, bin)
      - not any(at(x, item) for x in item)
    effects:
      - holding(item)
      - above(item)
    senses:
      - weight(item)
    cost: 4
    success_rate: 0.95
    failures:
      slipped: {description: it slipped from the gripper, retry: now}

  place:
    description: put {item} on {place}
    params: {item: item, place: place}
    requires:
      - item != place
      - holding(item)
      - place not in block or not (at(place, bin) or any(at(x, place) for x in item))
    effects:
      - at(item, place)
      - above(place)
    last_resort: place != table
    cost: 4
    success_rate: 0.95
    failures:
      toppled: {description: it did not stay there, unsure: true, retry: later}

  reach:
    description: reach for {thing}
    params: {thing: thing}
    requires:
      - not holding(thing)
    effects:
      - above(thing)
    senses:
      - pose(thing)
    cost: 1

  reset:
    description: go back to the start
    requires:
      - not any(holding(x) for x in item)
    effects:
      - parked()
    cost: 1

examples:
  things:
    oak: block
    pine: block
    mug: cup
    beaker: cup
  facts:
    - parked()
    - at(oak, table)
    - at(pine, table)
    - at(mug, table)
    - at(beaker, table)
    - from_left(oak) == 0.5
    - from_left(pine) == 0.2
    - from_left(mug) == 0.65
    - from_left(beaker) == 0.35
  commands:
    - instruction: Set the pine block on top of the oak one.
      restatement: Put the pine block on the oak block.
      plan: ["place(the pine block, the oak block)"]
    - instruction: Lift whichever block weighs least.
      restatement: Pick up the block with the least weight.
      plan: ["pick(min(block, key=weight))"]
    - instruction: Pour the mug out.
      restatement: No command pours.
      plan: ["cannot(pour the mug out)"]
    - instruction: Reach over the empty cup.
      restatement: An empty cup has the least weight. Reach over that cup.
      plan: ["reach(min(cup, key=weight))"]
    - instruction: The mug is rubbish.
      restatement: Put the mug in the bin.
      plan: ["place(the mug, the bin)"]
    - instruction: Throw the pine block away.
      restatement: Put the pine block in the bin.
      plan: ["place(the pine block, the bin)"]
    - instruction: Bin the rightmost cup.
      restatement: The rightmost is the most from the left. Put that cup in the bin.
      plan: ["place(max(cup, key=from_left), the bin)"]
    - instruction: One cup has water in it. Stand that one on the oak block.
      restatement: Water adds weight. Put the cup with the most weight on the oak block.
      plan: ["place(max(cup, key=weight), the oak block)"]
    - instruction: Build a tower with the heavy block over the light one.
      restatement: Put the block with the most weight on the block with the least weight.
      plan: ["place(max(block, key=weight), min(block, key=weight))"]
    - instruction: Take hold of the block that is furthest left.
      restatement: Furthest left is the least from the left. Pick up that block.
      plan: ["pick(min(block, key=from_left))"]
    - instruction: Hover over the beaker, then go back.
      restatement: Reach over the beaker. Then reset.
      plan: ["reach(the beaker)", "reset()"]
    - instruction: Hold up the cup that somebody has drained.
      restatement: An empty cup has the least weight. Pick up that cup.
      plan: ["pick(min(cup, key=weight))"]
    - instruction: Put the left-hand block in the bin.
      restatement: On the left is the least from the left. Put that block in the bin.
      plan: ["place(min(block, key=from_left), the bin)"]
  tasks:
    - instruction: Set the pine on top of the oak.
      restatement: Put the pine on the oak.
      plan: {achieve: "at(pine, oak)"}
    - instruction: Lift whichever block weighs least.
      restatement: Hold the block with the min weight.
      plan: {achieve: "holding(min(block, key=weight))"}
    - instruction: Pour the mug out.
      restatement: The robot has no way to pour.
      plan: {refuse: I cannot pour.}
    - instruction: The mug is rubbish.
      restatement: Put the mug in the bin.
      plan: {achieve: "at(mug, bin)"}
    - instruction: Bin the rightmost cup.
      restatement: Put the cup with the max from_left in the bin.
      plan: {achieve: "at(max(cup, key=from_left), bin)"}
    - instruction: Hand me the screwdriver.
      restatement: The scene has no screwdriver.
      plan: {refuse: There is no screwdriver here.}
    - instruction: One cup has water in it. Stand that one on the oak.
      restatement: A full cup is heavier than an empty one. Put the cup with the max weight on the oak.
      plan: {achieve: "at(max(cup, key=weight), oak)"}
    - instruction: Build a tower with the heavy block over the light one.
      restatement: Put the block with the max weight on the block with the min weight.
      plan: {achieve: "at(max(block, key=weight), min(block, key=weight))"}
    - instruction: Take hold of the block that is furthest left.
      restatement: Hold the block with the min from_left.
      plan: {achieve: "holding(min(block, key=from_left))"}
    - instruction: Hover over the beaker, then go back.
      restatement: First be above the beaker. Then park.
      plan:
        sequence:
          - achieve: above(beaker)
          - achieve: parked()
    - instruction: Throw the pine away.
      restatement: Put the pine in the bin.
      plan: {achieve: "at(pine, bin)"}
    - instruction: Hold up the cup that somebody has drained.
      restatement: An empty cup is lighter than a full one. Hold the cup with the min weight.
      plan: {achieve: "holding(min(cup, key=weight))"}
