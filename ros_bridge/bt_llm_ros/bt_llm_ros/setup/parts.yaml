# What `bt-llm ros-init` writes for each ability that it finds: lines for the sections of the domain.
navigate:
  types: |
    place:
  predicates: |
    robot_at:
      params: {place: place}
      description: the robot is at the place
  exclusive: |
    - robot_at(_)  # one place at a time
  skills: |
    navigate:
      description: go to {place}
      params: {place: place}
      effects:
        - robot_at(place)
      resources: [base]  # two skills that share a resource never run together
      cost: 30           # the seconds that it usually takes
      deadline: 600      # after which it is cancelled
      failures:
        blocked: {description: the way is blocked, unsure: true, retry: later}
  example_things: |
    hall: place
    bench: place
    store: place
  commands: |
    - instruction: Head over to the store.
      restatement: Go to the store.
      plan: ["navigate(the store)"]
    - instruction: Paint the bench.
      restatement: No command paints.
      plan: ["cannot(paint the bench)"]
    - instruction: Go to the hall and then to the bench, but keep out of the store.
      restatement: Go to the hall. Then go to the bench. Never go to the store.
      plan: ["navigate(the hall)", "navigate(the bench)", "never navigate(the store)"]
items:
  types: |
    item:
  predicates: |
    at:
      params: {item: item, place: place}
      description: the item is at the place
      default: unknown  # until the robot has looked, or the world says so
  example_things: |
    pen: [item, tool]
    tape: [item, tool]
    pear: item
detect:
  readings: |
    pose:
      params: {item: item}
      value: pose
      description: where the camera saw the item
      stale_after: 30
  skills: |
    detect:
      description: look at {place}
      params: {place: place}
      requires:
        - robot_at(place)
      senses:
        - for: {x: item}
          then: at(x, place)
      resources: [camera]
      cost: 2
grasp:
  predicates: |
    holding:
      params: {item: item}
      description: the robot holds the item
  exclusive: |
    - at(item, _), holding(item)  # an item is in one place, or held
    - holding(_)
  skills: |
    pick:
      description: pick up {item}
      params: {item: item}
      requires:
        - any(at(item, p) and robot_at(p) for p in place)
        - not any(holding(x) for x in item)
      effects:
        - holding(item)
      resources: [arm, base]
      cost: 20
      failures:
        slipped: {description: it slipped from the gripper, retry: now}
        not_found:
          description: it is not there
          retry: later
          implies:
            - for: {p: place}
              when: robot_at(p)
              then: not at(item, p)
    place:
      description: put {item} at {place}
      params: {item: item, place: place}
      requires:
        - holding(item)
        - robot_at(place)
      effects:
        - at(item, place)
      resources: [arm, base]
      cost: 20
      failures:
        blocked: {description: something is in the way, retry: later}
  commands: |
    - instruction: Bring the pen to the hall.
      restatement: Bring the pen to the hall.
      plan: ["place(the pen, the hall)"]
    - instruction: Fetch the pear from the store and leave it on the bench.
      restatement: Bring the pear to the bench.
      plan: ["place(the pear, the bench)"]
    - instruction: Pick up the tape.
      restatement: Pick up the tape.
      plan: ["pick(the tape)"]
    - instruction: The tools all go in the store.
      restatement: Put all tools in the store.
      plan: ["place(all tools, the store)"]
battery:
  readings: |
    battery:
      value: number
      description: its charge, in percent
      range: [0, 100]
      consumable: true
      live: true
      stale_after: 30
charge:
  types: |
    charger: place
  skills: |
    charge:
      description: charge at {charger}
      params: {charger: charger}
      requires:
        - robot_at(charger)
      effects:
        - battery() == 100
      resources: [base]
      cost: 3600
      deadline: 14400
  example_things: |
    dock: charger
  commands: |
    - instruction: Top up your battery.
      restatement: Charge at the dock.
      plan: ["charge(the dock)"]
