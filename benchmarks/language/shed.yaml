version: 1
domain: household
description: A garden shed and its porch, written with no categories.
things:
  user: person
  grandad: {type: person, aliases: [Arthur]}
  potting_bench: surface
  porch_table: surface
  top_shelf: surface
  wheelbarrow: surface
  chest: container
  cool_box: container
  compost_bin: container
  camping_stove: heater
  lantern: device
  sprinkler: device
  radio: device
  trowel: item
  shears: item
  rake: item
  twine: item
  gloves: item
  straw_hat: item
  watering_can: item
  flowerpot_1: item
  flowerpot_2: item
  flowerpot_3: item
  tomato_seeds: item
  bean_seeds: item
  cider: item
  ginger_ale: item
  tea: item
  pasty: item
  peach: item
  plum: item
  weeds: item
facts:
  - robot_at(user)
  - open(compost_bin)
  - open(chest)
  - on(radio)
  - on(sprinkler)
  - at(trowel, potting_bench)
  - at(twine, potting_bench)
  - at(flowerpot_1, potting_bench)
  - at(flowerpot_2, potting_bench)
  - at(flowerpot_3, potting_bench)
  - at(shears, chest)
  - at(gloves, chest)
  - at(rake, wheelbarrow)
  - at(weeds, wheelbarrow)
  - at(straw_hat, top_shelf)
  - at(tomato_seeds, top_shelf)
  - at(bean_seeds, top_shelf)
  - at(watering_can, porch_table)
  - at(tea, porch_table)
  - at(peach, porch_table)
  - at(plum, porch_table)
  - at(cider, cool_box)
  - at(ginger_ale, cool_box)
  - at(pasty, cool_box)
