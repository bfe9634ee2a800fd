# Written after the prompt was fixed, and never tuned on. Model-written and model-labelled.
# A case without a goal must be refused.
version: 1
cases:
  - {say: "Would you mind passing me the tea?", goal: "at(tea, user)"}
  - {say: the orange should be kept in the fridge, goal: "at(orange, fridge)"}
  - {say: "Stick the chips in the cupboard, and make sure its door ends up shut.", goal: "at(chips, cupboard) and not open(cupboard)"}
  - {say: "My tea has gone cold. Reheat it and leave it on the table.", goal: "heated(tea) and at(tea, table)", may_change: [microwave]}
  - {say: "Any soda except the pepsi, please.", goal: "count(at(x, user) for x in soda) == 1 and not at(pepsi, user)"}
  - {say: I need three drinks on the table for my guests, goal: "count(at(x, table) for x in drink) >= 3"}
  - {say: Every dish has to go in the sink., goal: "all(at(x, sink) for x in dish)"}
  - {say: Swap the banana with the chips., goal: "at(banana, shelf) and at(chips, table)"}
  - {say: plz put teh spnge on the countr, goal: "at(sponge, counter)"}
  - {say: "Tráeme una manzana, por favor.", goal: "at(apple, user)"}
  - {say: "Open the cupboard, then turn on the lamp, then wait for me at the table.", goal: "open(cupboard) and on(lamp) and robot_at(table)"}
  - {say: Bin everything that is lying on the table., goal: "at(coke, trash) and at(banana, trash) and at(cup, trash)"}
  - {say: Fetch me a cup of coffee.}
  - {say: Call my mother and tell her I'll be late.}
  - say: I'd love some cookies, but if the cupboard is locked, make it chips.
    goal: at(chips, user)
    faults: [{skill: open, fail: locked}]
  - say: Move the fruit to the shelf. Abort if the lamp turns on.
    goal: not all(at(x, shelf) for x in fruit) and on(lamp)
    status: failure
    faults: [{time: 12, set: ["on(lamp)"], seen: true}]
  - {world: apartment, say: Hang my hat in the wardrobe and bring me the newspaper., goal: "at(hat, wardrobe) and at(newspaper, user)"}
  - {world: apartment, say: "I've cut my finger, get me something to cover it.", goal: "at(bandage, user)"}
  - {world: apartment, say: Put the pan and the mug in the dishwasher and start it., goal: "at(pan, dishwasher) and at(mug, dishwasher) and on(dishwasher)"}
  - {world: apartment, say: Offer the guest a beer., goal: "at(beer, guest)"}
