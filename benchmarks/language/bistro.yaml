version: 1
domain: ../../bt_llm/evaluation/suites/data/cafe.yaml
description: A bistro, in the domain of OBTEA's café, with things of our own.
things:
  table_1: [place, furniture]
  table_2: [place, furniture]
  table_3: [place, furniture]
  window_seat: place
  counter: place
  patio: place
  espresso: makable
  omelette: makable
  smoothie: makable
  croissant: item
  muffin: item
  orange_juice: item
  sparkling_water: item
  menu: item
  sugar: item
  floor: furniture
  chairs: furniture
  ceiling_lights: appliance
  heater: appliance
  television: appliance
  shutters: furnishing
  front_door: furnishing
  music_volume: control
  thermostat: control
hidden:
  - on(television)
  - closed(shutters)
  - low(thermostat)
