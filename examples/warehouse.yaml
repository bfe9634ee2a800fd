# yaml-language-server: $schema=../schemas/domain.schema.json
version: 1
description: A forklift that moves pallets in a warehouse.

types:
  pallet:
  bay:
  rack: bay
  dock: bay
  wrapper: bay

predicates:
  in_bay:
    params: {pallet: pallet, bay: bay}
    description: the pallet stands in the bay
  forklift_at:
    params: {bay: bay}
    description: the forklift is at the bay
  carrying:
    params: {pallet: pallet}
    description: the pallet is on the forks
  wrapped:
    params: {pallet: pallet}
    description: the pallet is wrapped in film

exclusive:
  - in_bay(pallet, _), carrying(pallet)
  - forklift_at(_)

invariants:
  - all(wrapped(p) for p in pallet for d in dock if in_bay(p, d))

skills:
  drive:
    description: drive to {bay}
    params:
      bay: bay
      speed: {type: number, exclusiveMinimum: 0, maximum: 1.5, default: 1.0}
    effects:
      - forklift_at(bay)
    cost: 20
    failures:
      blocked: {description: the aisle is blocked, unsure: true, retry: later}

  lift:
    description: lift {pallet}
    params: {pallet: pallet}
    requires:
      - any(in_bay(pallet, b) and forklift_at(b) for b in bay)
      - not any(carrying(p) for p in pallet)
    effects:
      - carrying(pallet)
    cost: 8

  lower:
    description: set {pallet} down in {bay}
    params: {pallet: pallet, bay: bay}
    requires:
      - not any(in_bay(p, bay) for p in pallet)
      - carrying(pallet)
      - forklift_at(bay)
    effects:
      - in_bay(pallet, bay)
    last_resort: bay not in rack
    cost: 8

  wrap:
    description: wrap {pallet}
    params: {pallet: pallet}
    requires:
      - any(in_bay(pallet, w) and forklift_at(w) for w in wrapper)
    effects:
      - wrapped(pallet)
    cost: 45

examples:
  things: {r1: rack, r2: rack, r3: rack, gate: dock, film_station: wrapper, tiles: pallet, sand: pallet}
  facts:
    - forklift_at(gate)
    - in_bay(tiles, r1)
    - in_bay(sand, r2)
  tasks:
    - instruction: Ship the tiles.
      restatement: The tiles must go to the dock, which is gate.
      plan: {achieve: "in_bay(tiles, gate)"}
    - instruction: Wrap the sand and store it in r3.
      restatement: The sand must be wrapped. The sand must go to r3.
      plan: {achieve: "wrapped(sand) and in_bay(sand, r3)"}
    - instruction: Ship the cement.
      restatement: The scene has no cement.
      plan: {refuse: There is no cement here.}
