version: 1
domain: domain.yaml
things: {north: bed, south: bed, basil: [pot, herb], mint: [pot, herb], fern: pot}
facts:
  - robot_at(shed)
  - stands(basil, north)
  - stands(mint, north)
  - battery() == 80
  - label(basil) == "sweet"
unknown: [watered(fern)]
hidden_things: {sage: [pot, herb]}
hidden:
  - stands(fern, south)
  - stands(sage, south)
  - height(basil) == 30
  - height(mint) == 20
faults:
  - {skill: lift, call: 1, fail: slipped}
  - {skill: drive, args: {spot: south}, chance: 0.0001, fail: blocked}
  - {after: 1, set: ["label(mint) == 'wild'"]}
  - {time: 15, set: [bell()], seen: true, when: battery() > 0}
  - {every: 60, add: {battery(): -1}}
