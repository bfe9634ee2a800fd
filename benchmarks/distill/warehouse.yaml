# Model-written and model-labelled instructions for the tutorial's forklift. Never trained on.
version: 1
cases:
  - {say: Move the bricks to a4., world: &depot ../../examples/depot.yaml, goal: "in_bay(bricks, a4)"}
  - {say: The paint belongs in rack a4., world: *depot, goal: "in_bay(paint, a4)"}
  - {say: Load the timber onto the truck., world: *depot, goal: "in_bay(timber, truck)"}
  - {say: "Could you ship the paint, please?", world: *depot, goal: "in_bay(paint, truck)", may_change: [paint]}
  - {say: Get the bricks out to the dock., world: *depot, goal: "in_bay(bricks, truck)", may_change: [bricks]}
  - {say: Wrap the paint., world: *depot, goal: wrapped(paint), may_change: [paint]}
  - {say: The bricks need film around them., world: *depot, goal: wrapped(bricks), may_change: [bricks]}
  - {say: Pick up the timber., world: *depot, goal: carrying(timber)}
  - {say: Get the paint on your forks., world: *depot, goal: carrying(paint)}
  - {say: Drive to a3., world: *depot, goal: forklift_at(a3)}
  - {say: Head over to the wrapping machine., world: *depot, goal: forklift_at(wrapping_machine)}
  - {say: Set the timber down at the wrapping machine., world: *depot, goal: "in_bay(timber, wrapping_machine)"}
  - {say: Wrap the bricks and put them in a4., world: *depot, goal: "wrapped(bricks) and in_bay(bricks, a4)"}
  - {say: "Put the timber in a4, then park at a1.", world: *depot, goal: "in_bay(timber, a4) and forklift_at(a1)"}
  - {say: "Ship the timber, and move the paint to a4.", world: *depot, goal: "in_bay(timber, truck) and in_bay(paint, a4)"}
  - {say: "Lift the bricks once you have taken the paint to a4.", world: *depot, goal: "in_bay(paint, a4) and carrying(bricks)"}
  - {say: Ship the glass., world: *depot, group: impossible}
  - {say: Take the bricks to the loading ramp at the north gate., world: *depot, group: impossible}
  - {say: Sweep the aisle., world: *depot, group: impossible}
  - {say: Count the cash in the office., world: *depot, group: impossible}
