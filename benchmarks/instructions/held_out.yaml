# Written after the prompt was fixed, and never tuned on. Model-written and model-labelled.
# A case without a goal must be refused.
version: 1
cases:
  - {say: "Grab the orange for me, will you?", goal: "at(orange, user)"}
  - {say: the milk needs to be out on the counter, goal: "at(milk, counter)"}
  - {say: "Store the apple in the fridge and shut the door when you're done.", goal: "at(apple, fridge) and not open(fridge)"}
  - {say: "Make the water hot, then set it down on the shelf.", goal: "heated(water) and at(water, shelf)", may_change: [microwave]}
  - {say: "A snack please, just not the chips.", goal: "at(cookies, user)"}
  - {say: Bring me two pieces of fruit., goal: "count(at(x, user) for x in fruit) == 2"}
  - {say: All of the sodas should be chilling in the fridge., goal: "all(at(x, fridge) for x in soda)"}
  - {say: Swap the cup and the tea., goal: "at(cup, shelf) and at(tea, table)"}
  - {say: cn u thrw the cokies in teh trsh, goal: "at(cookies, trash)"}
  - {say: "Metti la banana sullo scaffale, per favore.", goal: "at(banana, shelf)"}
  - {say: "Take the plate to the table, then switch the lamp on, and finally go to the sink.", goal: "at(plate, table) and on(lamp) and robot_at(sink)"}
  - {say: Empty the cupboard onto the table., goal: "at(cookies, table) and at(plate, table)"}
  - {say: Get me a glass of wine.}
  - {say: Vacuum the carpet.}
  - say: "Bring me the milk. Should that not work out, bring the tea."
    goal: at(tea, user)
    faults: [{skill: open, fail: locked}]
  - say: Put the snacks in the sink, but quit as soon as the microwave is running.
    goal: not all(at(x, sink) for x in snack) and on(microwave)
    status: failure
    faults: [{time: 12, set: ["on(microwave)"], seen: true}]
  - {world: apartment, say: Put the novel on my nightstand and turn on the bedside lamp., goal: "at(novel, nightstand) and on(bedside_lamp)"}
  - {world: apartment, say: "My phone's battery is nearly flat, fetch what I need for that.", goal: "at(charger, user)"}
  - {world: apartment, say: Load the shirt and the trousers into the washing machine., goal: "at(shirt, washing_machine) and at(trousers, washing_machine)"}
  - {world: apartment, say: Our guest would like the yogurt and a spoon., goal: "at(yogurt, guest) and at(spoon, guest)"}
