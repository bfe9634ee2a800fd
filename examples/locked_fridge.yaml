# The robot does not know that the fridge is locked, nor that someone has moved the coke.
version: 1
domain: household
things:
  user: person
  table: surface
  counter: surface
  fridge: container
  pepsi: [item, drink, soda]
  coke: [item, drink, soda]
  water: [item, drink]
  apple: [item, fruit]
facts:
  - robot_at(user)
  - at(pepsi, fridge)
  - at(coke, table)
  - at(water, counter)
  - at(apple, table)
hidden:
  - at(coke, counter)
faults:
  - {skill: open, fail: locked}
  - {skill: pick, call: 2, fail: slipped}
