# Kitchen episodes for comparing the planners. Model-written and model-labelled. Never tune on these.
version: 1
cases:
  - say: Bring me the banana.
    goal: at(banana, user)
  - say: Put the water in the fridge.
    goal: at(water, fridge)
  - say: Take the cup to the sink.
    goal: at(cup, sink)
    faults: [{skill: pick, call: 1, fail: slipped}]
  - say: I'm peckish, get me a snack.
    goal: count(at(x, user) for x in snack) == 1
  - say: Throw the orange away and switch on the lamp.
    goal: at(orange, trash) and on(lamp)
    faults: [{skill: navigate, call: 1, fail: blocked}]
