# Written after the prompt was fixed, and never tuned on. Model-written and model-labelled.
# Each tree fails under --replan engine. A case without a goal must end in a failure.
version: 1
cases:
  # Another item will do.
  - say: "Grab me a coke, would you?"
    tree: {achieve: 'at(coke, user)'}
    faults: [{skill: pick, args: {item: coke}, fail: too_heavy}]
    goal: count(at(x, user) for x in soda) == 1
    status: substituted
  - say: "I'm thirsty. Some milk, please."
    tree: {achieve: 'at(milk, user)'}
    faults: [{skill: open, args: {container: fridge}, fail: locked}]
    goal: count(at(x, user) for x in drink) == 1
    status: substituted
  - say: "Fetch a banana for my lunch box."
    tree: {achieve: 'at(banana, user)'}
    faults: [{skill: navigate, args: {place: table}, fail: blocked}]
    goal: count(at(x, user) for x in fruit) == 1
    status: substituted
  - say: "I fancy a snack, bring the chips."
    tree: {achieve: 'at(chips, user)'}
    faults: [{skill: navigate, args: {place: shelf}, fail: blocked}]
    goal: at(cookies, user)
    status: substituted
  - say: "Put a 7up on the table for later."
    tree: {achieve: 'at("7up", table)'}
    faults: [{skill: navigate, args: {place: counter}, fail: blocked}]
    goal: at(pepsi, table)
    status: substituted
  - say: "Switch the lamp on and pass me the water."
    tree: {achieve: 'on(lamp) and at(water, user)'}
    faults: [{skill: pick, args: {item: water}, fail: too_heavy}]
    goal: on(lamp) and count(at(x, user) for x in drink) == 1
    status: substituted
  - say: "Bring me the pie, I haven't eaten all day."
    tree: {achieve: 'at(pie, user)'}
    faults: [{skill: open, args: {container: fridge}, fail: locked}]
    goal: count(at(x, user) for x in food) == 1
    status: substituted
  # Another place will do.
  - say: "Move the tea over to the counter."
    tree: {achieve: 'at(tea, counter)'}
    faults: [{skill: navigate, args: {place: counter}, fail: blocked}]
    goal: any(at(tea, p) for p in [table, sink])
    status: substituted
  - say: "Tidy the chips away into the cupboard."
    tree: {achieve: 'at(chips, cupboard)'}
    faults: [{skill: open, args: {container: cupboard}, fail: locked}]
    goal: any(at(chips, p) for p in [counter, table])
    status: substituted
  - say: "Take the plate out and set it on the table."
    tree: {achieve: 'at(plate, table)'}
    faults: [{skill: navigate, args: {place: table}, fail: blocked}]
    goal: any(at(plate, p) for p in [counter, shelf])
    status: substituted
  - say: "Clear the cup off the table, the sink is fine."
    tree: {achieve: 'at(cup, sink)'}
    faults: [{skill: navigate, args: {place: sink}, fail: blocked}]
    goal: any(at(cup, p) for p in [counter, shelf])
    status: substituted
  - say: "Store the orange in the fridge."
    tree: {achieve: 'at(orange, fridge)'}
    faults: [{skill: open, args: {container: fridge}, fail: locked}]
    goal: any(at(orange, p) for p in [table, shelf, cupboard])
    status: substituted
  # The steps were written by hand.
  - say: "Hand me the tea."
    tree:
      sequence:
        - {do: navigate, args: {place: shelf}}
        - {do: pick, args: {item: tea}}
        - {do: navigate, args: {place: user}}
        - {do: place, args: {item: tea, place: user}}
    hidden: ["at(tea, counter)"]
    goal: at(tea, user)
  - say: "Apple to the table."
    tree:
      sequence:
        - {do: navigate, args: {place: counter}}
        - {do: pick, args: {item: apple}}
        - {do: navigate, args: {place: table}}
        - {do: place, args: {item: apple, place: table}}
    hidden: ["at(apple, fridge)"]
    goal: at(apple, table)
  - say: "Throw the banana out."
    tree:
      sequence:
        - {do: navigate, args: {place: table}}
        - {do: pick, args: {item: banana}}
        - {do: navigate, args: {place: trash}}
        - {do: place, args: {item: banana, place: trash}}
    faults: [{skill: navigate, call: 1, fail: blocked}]
    goal: at(banana, trash)
  - say: "Turn on the lamp."
    tree:
      sequence:
        - {do: navigate, args: {place: lamp}}
        - {do: switch_on, args: {device: lamp}}
    faults: [{skill: navigate, call: 1, fail: blocked}]
    goal: on(lamp)
  - say: "Put the water on the shelf."
    tree:
      sequence:
        - {do: navigate, args: {place: counter}}
        - {do: pick, args: {item: water}}
        - {do: navigate, args: {place: shelf}}
        - {do: place, args: {item: water, place: shelf}}
    faults: [{skill: place, call: 1, fail: blocked}]
    goal: at(water, shelf)
  - say: "Get the milk out, and shut the fridge again."
    tree:
      sequence:
        - {do: navigate, args: {place: fridge}}
        - {do: open, args: {container: fridge}}
        - {do: pick, args: {item: milk}}
        - {do: close, args: {container: fridge}}
        - {do: navigate, args: {place: table}}
        - {do: place, args: {item: milk, place: table}}
    faults: [{skill: close, call: 1, fail: blocked}]
    goal: at(milk, table) and not open(fridge)
  - say: "Drop the sponge in the trash."
    tree:
      sequence:
        - {do: navigate, args: {place: sink}}
        - {do: pick, args: {item: sponge}}
        - {do: navigate, args: {place: trash}}
        - {do: place, args: {item: sponge, place: trash}}
    hidden: ["not open(trash)"]
    goal: at(sponge, trash)
  - say: "Get me a pepsi from the fridge."
    tree:
      sequence:
        - {do: navigate, args: {place: fridge}}
        - {do: open, args: {container: fridge}}
        - {do: pick, args: {item: pepsi}}
        - {do: navigate, args: {place: user}}
        - {do: place, args: {item: pepsi, place: user}}
    faults: [{skill: open, args: {container: fridge}, fail: locked}]
    goal: count(at(x, user) for x in soda) == 1
    status: substituted
  - say: "Heat the tea."
    tree:
      sequence:
        - {do: navigate, args: {place: shelf}}
        - {do: pick, args: {item: tea}}
        - {do: navigate, args: {place: microwave}}
        - {do: open, args: {container: microwave}}
        - {do: place, args: {item: tea, place: microwave}}
        - {do: close, args: {container: microwave}}
        - {do: switch_on, args: {device: microwave}}
    faults: [{skill: navigate, call: 2, fail: blocked}]
    goal: heated(tea)
    may_change: [microwave]
  - say: "Bring the cookies over."
    tree:
      sequence:
        - {do: navigate, args: {place: cupboard}}
        - {do: open, args: {container: cupboard}}
        - {do: pick, args: {item: cookies}}
        - {do: navigate, args: {place: user}}
        - {do: place, args: {item: cookies, place: user}}
    hidden: ["at(cookies, table)"]
    goal: at(cookies, user)
  # In the apartment: five other items, and three other places.
  - say: "I'd like something to read. The novel, maybe."
    world: apartment
    tree: {achieve: 'at(novel, user)'}
    faults: [{skill: navigate, args: {place: bookshelf}, fail: blocked}]
    goal: count(at(x, user) for x in reading) == 1
    status: substituted
  - say: "Give our guest some juice."
    world: apartment
    tree: {achieve: 'at(juice, guest)'}
    faults: [{skill: open, args: {container: fridge}, fail: locked}]
    goal: count(at(x, guest) for x in drink) == 1
    status: substituted
  - say: "I'm cold, bring my sweater."
    world: apartment
    tree: {achieve: 'at(sweater, user)'}
    faults: [{skill: pick, args: {item: sweater}, fail: too_heavy}]
    goal: at(jacket, user) or at(shirt, user) or at(blanket, user)
    status: substituted
  - say: "The kid is bored, get me the ball."
    world: apartment
    tree: {achieve: 'at(ball, user)'}
    faults: [{skill: open, args: {container: toy_box}, fail: locked}]
    goal: at(teddy_bear, user)
    status: substituted
  - say: "Bring me a glass, I want to pour a drink."
    world: apartment
    tree: {achieve: 'at(glass, user)'}
    faults: [{skill: open, args: {container: cupboard}, fail: locked}]
    goal: at(mug, user) or at(cup, user)
    status: substituted
  - say: "Put the magazine back on the bookshelf."
    world: apartment
    tree: {achieve: 'at(magazine, bookshelf)'}
    faults: [{skill: navigate, args: {place: bookshelf}, fail: blocked}]
    goal: any(at(magazine, p) for p in [sofa, desk, nightstand, kitchen_table, hall_table])
    status: substituted
  - say: "Leave the letter on my desk."
    world: apartment
    tree: {achieve: 'at(letter, desk)'}
    faults: [{skill: navigate, args: {place: desk}, fail: blocked}]
    goal: any(at(letter, p) for p in [kitchen_table, counter, coffee_table, nightstand, bookshelf, desk_drawer])
    status: substituted
  - say: "Put the blanket on the bed."
    world: apartment
    tree: {achieve: 'at(blanket, bed)'}
    faults: [{skill: navigate, args: {place: bed}, fail: blocked}]
    goal: any(at(blanket, p) for p in [nightstand, wardrobe, closet])
    status: substituted
  # Nothing will do.
  - say: "I need my keys to lock the door."
    world: apartment
    tree: {achieve: 'at(keys, user)'}
    faults: [{skill: navigate, args: {place: hall_table}, fail: blocked}]
  - say: "My head hurts, bring the aspirin."
    world: apartment
    tree: {achieve: 'at(aspirin, user)'}
    faults: [{skill: open, args: {container: medicine_cabinet}, fail: locked}]
  - say: "Bring my phone, I have to make a call."
    world: apartment
    tree: {achieve: 'at(phone, user)'}
    faults: [{skill: navigate, args: {place: nightstand}, fail: blocked}]
  - say: "I want to cut this paper, fetch the scissors."
    world: apartment
    tree: {achieve: 'at(scissors, user)'}
    faults: [{skill: open, args: {container: desk_drawer}, fail: locked}]
  - say: "Only a pepsi, I can't stand the other sodas."
    tree: {achieve: 'at(pepsi, user)'}
    faults: [{skill: open, args: {container: fridge}, fail: locked}]
  - say: "The milk has gone sour, get rid of it."
    tree: {achieve: 'at(milk, trash)'}
    faults: [{skill: open, args: {container: fridge}, fail: locked}]
  - say: "Warm the pie up."
    tree: {achieve: 'heated(pie)'}
    faults: [{skill: navigate, args: {place: microwave}, fail: blocked}]
  - say: "It's dark, switch on the lamp."
    tree: {achieve: 'on(lamp)'}
    faults: [{skill: navigate, args: {place: lamp}, fail: blocked}]
  - say: "Chill the coke in the fridge, I only drink it cold."
    tree: {achieve: 'at(coke, fridge)'}
    faults: [{skill: open, args: {container: fridge}, fail: locked}]
  - say: "Carry the cup to the sink, and give up if the lamp comes on."
    tree: {guard: not on(lamp), child: {achieve: "at(cup, sink)"}}
    faults: [{time: 17, set: ["on(lamp)"], seen: true}]
