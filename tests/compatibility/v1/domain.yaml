version: 1
name: greenhouse
description: The robot tends pots in a greenhouse.
types:
  spot: []
  bed: [spot]
  pot: []
things:
  shed: spot
predicates:
  robot_at: {params: {spot: spot}, description: the robot stands there}
  stands: {params: {pot: pot, spot: spot}, default: unknown}
  carrying: {params: {pot: pot}}
  watered: {params: {pot: pot}}
  bell: {live: true}
readings:
  battery: {value: number, live: true, description: in percent}
  height: {params: {pot: pot}, value: number, noise: 0.1, stale_after: 600}
  label: {params: {pot: pot}, value: text}
  pose: {params: {pot: pot}, value: pose}
exclusive:
  - robot_at(_)
  - stands(pot, _), carrying(pot)
  - carrying(_)
invariants:
  - not (robot_at(shed) and any(carrying(p) and watered(p) for p in pot))
skills:
  drive:
    description: drive to {spot}
    params: {spot: spot, speed: {type: number, minimum: 0.1, maximum: 1, default: 0.5}}
    effects: [robot_at(spot)]
    resources: [base]
    cost: 10
    deadline: 120
    failures:
      blocked: {description: the way is blocked, retry: later, unsure: true}
  look:
    params: {spot: spot}
    requires: [robot_at(spot)]
    senses: [{for: {x: pot}, then: "stands(x, spot)"}]
    resources: [camera]
  measure:
    params: {pot: pot}
    requires: [carrying(pot)]
    senses: [height(pot)]
  lift:
    params: {pot: pot}
    requires:
      - not any(carrying(p) for p in pot)
      - any(stands(pot, s) and robot_at(s) for s in spot)
    effects: [carrying(pot), not known(pose(pot))]
    success_rate: 0.9
    failures:
      slipped: {retry: now}
      not_found:
        implies: [{for: {s: spot}, when: robot_at(s), then: "not stands(pot, s)"}]
  lower:
    params: {pot: pot, spot: spot}
    requires: [carrying(pot), robot_at(spot)]
    effects: ["stands(pot, spot)"]
    last_resort: spot == shed
  water:
    params: {bed: bed}
    requires: [robot_at(bed)]
    effects: [{for: {x: pot}, when: "stands(x, bed)", then: watered(x)}]
examples:
  things: {east: bed, rose: pot, tulip: pot}
  facts: [robot_at(shed), "stands(rose, east)", "stands(tulip, east)"]
  tasks:
    - {instruction: Water the rose., restatement: Water the rose., plan: {achieve: watered(rose)}}
    - {instruction: Mow., restatement: The robot cannot mow., plan: {refuse: I cannot mow.}}
  wordings:
    carrying(rose): [hoist the rose]
  repairs:
    - instruction: Pick up a flower.
      failed: {achieve: carrying(rose)}
      step: {do: lift, args: {pot: rose}}
      code: not_found
      purpose: to have a flower
      restatement: The tulip will do.
      plan: {achieve: carrying(tulip)}
