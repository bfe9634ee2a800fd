version: 1
cases:
  - say: Water the basil, and go south.
    world: world.yaml
    group: ordered
    goal: watered(basil) and robot_at(south)
    order: ["water(north)", "drive(south, 0.5)"]
    may_change: [mint]
    status: success
    hidden: ["height(fern) == 5"]
    faults: [{skill: drive, args: {spot: shed}, fail: blocked}]
    tree: {sequence: [{achieve: watered(basil)}, {achieve: robot_at(south)}]}
  - {say: Mow the lawn., world: world.yaml}
