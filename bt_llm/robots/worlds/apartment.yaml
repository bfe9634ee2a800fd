version: 1
domain: household
description: Six rooms. Each place has its room as a category.

things:
  kitchen_table: [surface, kitchen]
  counter: [surface, kitchen]
  sink: [surface, kitchen]
  fridge: [container, kitchen]
  cupboard: [container, kitchen]
  cutlery_drawer: [container, kitchen]
  dishwasher: [container, device, kitchen]
  trash: [container, kitchen]
  microwave: [heater, kitchen]
  kitchen_light: [device, kitchen]
  user: person
  sofa: [surface, living_room]
  coffee_table: [surface, living_room]
  bookshelf: [surface, living_room]
  toy_box: [container, living_room]
  tv: [device, living_room]
  floor_lamp: [device, living_room]
  guest: person
  bed: [surface, bedroom]
  nightstand: [surface, bedroom]
  wardrobe: [container, bedroom]
  bedside_lamp: [device, bedroom]
  washbasin: [surface, bathroom]
  medicine_cabinet: [container, bathroom]
  laundry_basket: [container, bathroom]
  washing_machine: [container, device, bathroom]
  desk: [surface, study]
  desk_drawer: [container, study]
  desk_lamp: [device, study]
  hall_table: [surface, hall]
  closet: [container, hall]

  coke: [item, drink, soda]
  banana: [item, food, fruit]
  mug: [item, dish]
  newspaper: [item, reading]
  apple: [item, food, fruit]
  orange: [item, food, fruit]
  bread: [item, food]
  water: [item, drink]
  knife: [item, cutlery]
  sponge: [item, cleaning]
  dish_soap: [item, cleaning]
  pan: [item, dish]
  milk: [item, drink]
  juice: [item, drink]
  beer: [item, drink]
  pepsi: [item, drink, soda]
  cheese: [item, food]
  eggs: [item, food]
  pie: [item, food]
  soup: [item, food]
  grapes: [item, food, fruit]
  yogurt: [item, food]
  plate: [item, dish]
  bowl: [item, dish]
  glass: [item, dish]
  cereal: [item, food]
  cookies: [item, food, snack]
  tea: [item, drink]
  coffee: [item, drink]
  fork: [item, cutlery]
  spoon: [item, cutlery]
  blanket: [item, bedding]
  cushion: [item, bedding]
  remote: [item, electronics]
  teddy_bear: [item, toy]
  chips: [item, food, snack]
  7up: [item, drink, soda]
  magazine: [item, reading]
  cup: [item, dish]
  novel: [item, reading]
  cookbook: [item, reading]
  atlas: [item, reading]
  ball: [item, toy]
  puzzle: [item, toy]
  pillow: [item, bedding]
  socks: [item, clothes]
  shirt: [item, clothes]
  glasses: item
  phone: [item, electronics]
  jacket: [item, clothes]
  sweater: [item, clothes]
  trousers: [item, clothes]
  toothbrush: [item, toiletry]
  toothpaste: [item, toiletry]
  soap: [item, toiletry]
  towel: item
  aspirin: [item, medicine]
  bandage: [item, medicine]
  shampoo: [item, toiletry]
  laptop: [item, electronics]
  pen: [item, stationery]
  notebook: [item, stationery]
  charger: [item, electronics]
  scissors: [item, stationery]
  tape: [item, stationery]
  keys: item
  wallet: item
  letter: item
  umbrella: item
  broom: [item, cleaning]
  hat: [item, clothes]

facts:
  - robot_at(user)
  - open(trash)
  - open(laundry_basket)
  - at(coke, kitchen_table)
  - at(banana, kitchen_table)
  - at(mug, kitchen_table)
  - at(newspaper, kitchen_table)
  - at(apple, counter)
  - at(orange, counter)
  - at(bread, counter)
  - at(water, counter)
  - at(knife, counter)
  - at(sponge, sink)
  - at(dish_soap, sink)
  - at(pan, sink)
  - at(milk, fridge)
  - at(juice, fridge)
  - at(beer, fridge)
  - at(pepsi, fridge)
  - at(cheese, fridge)
  - at(eggs, fridge)
  - at(pie, fridge)
  - at(soup, fridge)
  - at(grapes, fridge)
  - at(yogurt, fridge)
  - at(plate, cupboard)
  - at(bowl, cupboard)
  - at(glass, cupboard)
  - at(cereal, cupboard)
  - at(cookies, cupboard)
  - at(tea, cupboard)
  - at(coffee, cupboard)
  - at(fork, cutlery_drawer)
  - at(spoon, cutlery_drawer)
  - at(blanket, sofa)
  - at(cushion, sofa)
  - at(remote, sofa)
  - at(teddy_bear, sofa)
  - at(chips, coffee_table)
  - at("7up", coffee_table)
  - at(magazine, coffee_table)
  - at(cup, coffee_table)
  - at(novel, bookshelf)
  - at(cookbook, bookshelf)
  - at(atlas, bookshelf)
  - at(ball, toy_box)
  - at(puzzle, toy_box)
  - at(pillow, bed)
  - at(socks, bed)
  - at(shirt, bed)
  - at(glasses, nightstand)
  - at(phone, nightstand)
  - at(jacket, wardrobe)
  - at(sweater, wardrobe)
  - at(trousers, wardrobe)
  - at(toothbrush, washbasin)
  - at(toothpaste, washbasin)
  - at(soap, washbasin)
  - at(towel, washbasin)
  - at(aspirin, medicine_cabinet)
  - at(bandage, medicine_cabinet)
  - at(shampoo, medicine_cabinet)
  - at(laptop, desk)
  - at(pen, desk)
  - at(notebook, desk)
  - at(charger, desk_drawer)
  - at(scissors, desk_drawer)
  - at(tape, desk_drawer)
  - at(keys, hall_table)
  - at(wallet, hall_table)
  - at(letter, hall_table)
  - at(umbrella, closet)
  - at(broom, closet)
  - at(hat, closet)
