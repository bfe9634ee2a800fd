# Kitchen episodes for comparing the planners. Model-written and model-labelled. Never tune on these.
version: 1
cases:
  - say: Bring me the tea.
    goal: at(tea, user)
  - say: Move the apple to the table.
    goal: at(apple, table)
    faults: [{skill: pick, call: 1, fail: slipped}]
  - say: Put the coke in the cupboard.
    goal: at(coke, cupboard)
  - say: Turn on the lamp.
    goal: on(lamp)
    faults: [{skill: navigate, call: 1, fail: blocked}]
  - say: Get the milk out of the fridge and leave it on the counter.
    goal: at(milk, counter)
  - say: Could I have some fruit?
    goal: count(at(x, user) for x in fruit) == 1
  - say: Throw the chips away.
    goal: at(chips, trash)
    faults: [{skill: pick, call: 1, fail: slipped}]
  - say: Give me the sponge, and put the banana on the shelf.
    goal: at(sponge, user) and at(banana, shelf)
