# yaml-language-server: $schema=../schemas/world.schema.json
version: 1
domain: warehouse.yaml

things:
  a1: rack
  a2: rack
  a3: rack
  a4: rack
  truck: dock
  wrapping_machine: wrapper
  bricks: pallet
  paint: pallet
  timber: pallet

facts:
  - forklift_at(truck)
  - in_bay(bricks, a1)
  - in_bay(paint, a2)
  - in_bay(timber, a3)
  - wrapped(timber)
