# The prompt is tuned on these, so they measure nothing. Model-written and model-labelled.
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
  - {say: put the coke in the fridge and bring me the apple, goal: "at(coke, fridge) and at(apple, user)"}
  - {say: "try the fridge for the milk, and if it is locked bring water", goal: "at(water, user)", faults: [{skill: open, fail: locked}]}
  - {say: I'm hungry. Something healthy please, goal: "count(at(x, user) for x in fruit) == 1"}
  - {say: heat the pie and put it on the table, goal: "heated(pie) and at(pie, table)", may_change: [microwave]}
  - {say: bring me the unicorn}
  - {say: swap the cup and the sponge, goal: "at(cup, sink) and at(sponge, table)"}
  - {say: throw away all the sodas, goal: "all(at(x, trash) for x in soda)"}
  - {say: get me a soda that isn't coke, goal: "count(at(x, user) for x in soda) == 1 and not at(coke, user)"}
  - {say: put two fruits on the shelf, goal: "count(at(x, shelf) for x in fruit) == 2"}
  - {say: "I spilled my tea, can you bring something to wipe it up?", goal: "at(sponge, user)"}
  - {say: 把牛奶拿给我, goal: "at(milk, user)"}
  - {say: it's too dark in here, goal: "on(lamp)"}
  - {say: "bring the 7up to the table, then come back to me", goal: 'at("7up", table) and robot_at(user)'}
  - say: carry the dishes to the sink as long as the lamp stays off
    goal: not at(plate, sink) and on(lamp)
    status: failure
    may_change: [cup]
    faults: [{time: 12, set: ["on(lamp)"], seen: true}]
  - {say: move everything on the counter to the shelf, goal: 'at("7up", shelf) and at(water, shelf) and at(apple, shelf) and at(orange, shelf)'}
  - {say: mop the floor}
  - {say: brng me teh bananna, goal: "at(banana, user)"}
  - {say: take the pepsi out of the fridge and leave it on the counter. don't leave the door open, goal: "at(pepsi, counter) and not open(fridge)"}
  - {say: go to the sink, goal: "robot_at(sink)"}
  - {say: either chips or cookies would be great, goal: "count(at(x, user) for x in snack) == 1"}
  - {say: pick up the orange, goal: "holding(orange)"}
  - {say: put the apple in the cupboard and the plate on the table and open the microwave, goal: "at(apple, cupboard) and at(plate, table) and open(microwave)"}
  - {say: bring me a beer}
  - {say: apporte-moi de l'eau, goal: "at(water, user)"}
  - {say: "try the fridge, and if it is locked bring water", goal: "at(water, user)", faults: [{skill: open, fail: locked}]}
  - {say: "bring me the plate, but only while the lamp is off", goal: "not at(plate, user) and on(lamp)", status: failure, faults: [{time: 12, set: ["on(lamp)"], seen: true}]}
  - {say: "fetch me the pie; in case you can't, an apple is fine too", goal: "at(apple, user)", faults: [{skill: open, fail: locked}]}
  - {say: "clear the table. it all goes in the sink", goal: "at(coke, sink) and at(banana, sink) and at(cup, sink)"}
  - {world: apartment, say: "It's raining and I'm about to go out. Get me what I need to stay dry.", goal: "at(umbrella, user)"}
  - {world: apartment, say: Put my phone on the desk and switch on the desk lamp., goal: "at(phone, desk) and on(desk_lamp)"}
  - {world: apartment, say: Take a glass and the juice to the guest., goal: "at(glass, guest) and at(juice, guest)"}
  - {world: apartment, say: "I have a headache, bring me something for it", goal: "at(aspirin, user)"}
  - {world: apartment, say: put the socks and the shirt in the laundry basket, goal: "at(socks, laundry_basket) and at(shirt, laundry_basket)"}
  - {world: apartment, say: give our guest a towel and turn on the tv, goal: "at(towel, guest) and on(tv)"}
  - {world: apartment, say: tidy all the toys into their box, goal: "all(at(x, toy_box) for x in toy)"}
  - {world: apartment, say: I need my keys and my wallet, goal: "at(keys, user) and at(wallet, user)"}
  - {world: apartment, say: warm up the soup for the guest, goal: "heated(soup) and at(soup, guest)", may_change: [microwave]}
  - {say: heat the pie and bring it to me, goal: "heated(pie) and at(pie, user)", may_change: [microwave]}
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
