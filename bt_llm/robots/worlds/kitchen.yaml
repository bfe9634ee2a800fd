version: 1
domain: household
description: One room, in which the robot knows where everything is.

things:
  user: person
  table: surface
  counter: surface
  shelf: surface
  sink: surface
  fridge: container
  cupboard: container
  trash: container
  microwave: heater
  lamp: device
  coke: [item, drink, soda]
  pepsi: [item, drink, soda]
  7up: [item, drink, soda]
  water: [item, drink]
  milk: [item, drink]
  tea: [item, drink]
  apple: [item, food, fruit]
  banana: [item, food, fruit]
  orange: [item, food, fruit]
  pie: [item, food]
  chips: [item, food, snack]
  cookies: [item, food, snack]
  cup: [item, dish]
  plate: [item, dish]
  sponge: item

facts:
  - robot_at(user)
  - open(trash)
  - at(coke, table)
  - at(pepsi, fridge)
  - at("7up", counter)
  - at(water, counter)
  - at(milk, fridge)
  - at(tea, shelf)
  - at(apple, counter)
  - at(banana, table)
  - at(orange, counter)
  - at(pie, fridge)
  - at(chips, shelf)
  - at(cookies, cupboard)
  - at(cup, table)
  - at(plate, cupboard)
  - at(sponge, sink)
