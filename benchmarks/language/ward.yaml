version: 1
domain: ward_domain.yaml
things:
  dock: charger
  pharmacy: room
  isolation: room
  r101: room
  r103: room
  r201: {type: room, aliases: [Mrs Lee's room]}
  r203: room
  s1: {type: sample, description: a tube of blood}
  s2: sample
  s3: {type: sample, description: a pot of urine}
  s4: sample
  s5: sample
facts:
  - robot_at(lab)
  - battery() == 40
  - at(s1, r101)
  - at(s2, r201)
  - at(s3, r103)
  - at(s4, r203)
  - at(s5, r203)
