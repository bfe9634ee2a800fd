version: 1
name: household
description: A home robot with wheels, a camera and one gripper.

types:
  item:
  place:
  surface: place
  container: place
  device: place
  person: place
  heater: [container, device]

predicates:
  at:
    params: {item: item, place: place}
    description: the item is on or in the place, or with the person
    default: unknown
  robot_at:
    params: {place: place}
    description: the robot is at the place
  holding:
    params: {item: item}
    description: the robot holds the item
  open:
    params: {container: container}
    description: its door or lid is open
  on:
    params: {device: device}
    description: it is switched on
  heated:
    params: {item: item}
    description: the item has been warmed up

exclusive:
  - at(item, _), holding(item)
  - robot_at(_)
  - holding(_)

skills:
  navigate:
    description: go to {place}
    params: {place: place}
    effects:
      - robot_at(place)
    resources: [base]
    cost: 10
    deadline: 300
    failures:
      blocked: {description: the way is blocked, unsure: true}

  detect:
    description: look at {place}
    params: {place: place}
    requires:
      - robot_at(place)
    senses:
      - open(place)
      - on(place)
      - for: {x: item}
        when: place not in container or open(place)
        then: at(x, place)
    resources: [camera]
    cost: 2

  pick:
    description: pick up {item}
    params: {item: item}
    requires:
      - any(at(item, p) and robot_at(p) and (p not in container or open(p)) for p in place)
      - not any(holding(x) for x in item)
    effects:
      - holding(item)
    resources: [arm, base]
    cost: 5
    failures:
      slipped: {description: it slipped from the gripper}
      too_heavy: {description: it is too heavy to lift}
      not_found:
        description: it is not there
        implies:
          - for: {p: place}
            when: robot_at(p) and (p not in container or open(p))
            then: not at(item, p)

  place:
    description: put {item} at {place}
    params: {item: item, place: place}
    requires:
      - item != place
      - holding(item)
      - robot_at(place)
      - place not in container or open(place)
    effects:
      - at(item, place)
    last_resort: place not in surface
    resources: [arm, base]
    cost: 4
    failures:
      blocked: {description: something is in the way}

  open:
    description: open {container}
    params: {container: container}
    requires:
      - robot_at(container)
    effects:
      - open(container)
    resources: [arm, base]
    cost: 3
    failures:
      locked: {description: it is locked}

  close:
    description: close {container}
    params: {container: container}
    requires:
      - robot_at(container)
    effects:
      - not open(container)
    resources: [arm, base]
    cost: 3
    failures:
      blocked: {description: something is in the way}

  switch_on:
    description: switch on {device}
    params: {device: device}
    requires:
      - robot_at(device)
    effects:
      - on(device)
      - for: {x: item}
        when: device in heater and at(x, device) and not open(device)
        then: heated(x)
    resources: [arm, base]
    cost: 2

  switch_off:
    description: switch off {device}
    params: {device: device}
    requires:
      - robot_at(device)
    effects:
      - not on(device)
    resources: [arm, base]
    cost: 2

examples:
  things:
    user: person
    bench: surface
    desk: surface
    locker: container
    bin: container
    oven: heater
    radio: device
    lemonade: [item, drink]
    cocoa: [item, drink]
    cider: [item, drink]
    pear: [item, fruit]
    plum: [item, fruit]
    stew: [item, food]
    pen: [item, tool]
    tape: [item, tool]
  facts:
    - robot_at(user)
    - at(lemonade, bench)
    - at(cocoa, locker)
    - at(cider, locker)
    - at(pear, bench)
    - at(plum, desk)
    - at(stew, locker)
    - at(pen, desk)
    - at(tape, desk)
    - on(radio)
  tasks:
    - instruction: Hand me the pen, throw the plum away and open the oven.
      restatement: The pen is with the user. The plum is in the bin. The oven is open.
      plan: {achieve: "at(pen, user) and at(plum, bin) and open(oven)"}
    - instruction: I'm thirsty, but no cider please.
      restatement: Any drink except the cider is with the user.
      plan: {achieve: "any(at(x, user) for x in drink if x != cider)"}
    - instruction: Get me a hammer.
      restatement: The scene has no hammer.
      plan: {refuse: There is no hammer here.}
    - instruction: Put the fruit in the locker and shut it.
      restatement: All fruit is in the locker. The locker is closed.
      plan: {achieve: "all(at(x, locker) for x in fruit) and not open(locker)"}
    - instruction: Look in the locker for the cocoa. If it's jammed, get lemonade.
      restatement: "Fallback: the cocoa is with the user, or if that fails the lemonade is with the user."
      plan:
        fallback:
          - achieve: at(cocoa, user)
          - achieve: at(lemonade, user)
    - instruction: I'd like the stew, nice and hot.
      restatement: The stew is heated. The stew is with the user.
      plan: {achieve: "heated(stew) and at(stew, user)"}
    - instruction: Paint the bench.
      restatement: The robot has no way to paint.
      plan: {refuse: I cannot paint.}
    - instruction: Take two drinks to the desk, but stop if the radio goes off.
      restatement: "Guard: only while the radio is on, 2 drinks are on the desk."
      plan:
        guard: on(radio)
        child: {achieve: "count(at(x, desk) for x in drink) >= 2"}
    - instruction: Let the pear and the tape trade places.
      restatement: Now the pear is on the bench and the tape on the desk. So the pear ends on the desk, the tape on the bench.
      plan: {achieve: "at(pear, desk) and at(tape, bench)"}
    - instruction: Turn the radio off, then grab the tape, then come here.
      restatement: "Sequence: the radio is off, then the robot holds the tape, then the robot is at the user."
      plan:
        sequence:
          - achieve: not on(radio)
          - achieve: holding(tape)
          - achieve: robot_at(user)
