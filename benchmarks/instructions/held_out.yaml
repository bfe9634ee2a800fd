# Written after the prompt was fixed, and never tuned on. Model-written and model-labelled.
# A case without a goal must be refused.
version: 1
cases:
  - {say: Could you get the cookies for me?, goal: "at(cookies, user)"}
  - {say: the cup belongs in the cupboard, goal: "at(cup, cupboard)"}
  - {say: "Put the water and the 7up in the fridge, and close it afterwards.", goal: 'at(water, fridge) and at("7up", fridge) and not open(fridge)'}
  - {say: Warm up the milk and bring it over., goal: "heated(milk) and at(milk, user)", may_change: [microwave]}
  - {say: "I want a piece of fruit, anything but the banana.", goal: "count(at(x, user) for x in fruit) == 1 and not at(banana, user)"}
  - {say: Set two sodas on the shelf., goal: "count(at(x, shelf) for x in soda) == 2"}
  - {say: Put all the snacks on the table., goal: "all(at(x, table) for x in snack)"}
  - {say: Exchange the places of the tea and the coke., goal: "at(tea, table) and at(coke, shelf)"}
  - {say: toss the bananna in the garbage pls, goal: "at(banana, trash)"}
  - {say: 请把橙子放到桌子上, goal: "at(orange, table)"}
  - {say: "First switch on the lamp, after that bring me the chips.", goal: "on(lamp) and at(chips, user)"}
  - {say: Whatever is on the shelf should go on the counter., goal: "at(tea, counter) and at(chips, counter)"}
  - {say: Bring me a slice of pizza.}
  - {say: Repair the microwave.}
  - say: Get me a pepsi. If the fridge won't open, a coke is fine.
    goal: at(coke, user)
    faults: [{skill: open, fail: locked}]
  - say: Take the apple to the table, and stop at once if the microwave comes on.
    goal: not at(apple, table) and on(microwave)
    status: failure
    faults: [{time: 18, set: ["on(microwave)"], seen: true}]
  - {say: Gib mir bitte den Teller., goal: "at(plate, user)"}
  - {world: apartment, say: "It's raining and I'm about to go out. Get me what I need to stay dry.", goal: "at(umbrella, user)"}
  - {world: apartment, say: Put my phone on the desk and switch on the desk lamp., goal: "at(phone, desk) and on(desk_lamp)"}
  - {world: apartment, say: Take a glass and the juice to the guest., goal: "at(glass, guest) and at(juice, guest)"}
