version: 1
domain: courier
description: Two floors of a hospital, with a lift, a locked room and six samples to collect.

things:
  pharmacy: room
  isolation_room: room
  room_101: room
  room_102: room
  room_201: room
  room_202: room
  west_hall: corridor
  middle_hall: corridor
  east_hall: corridor
  upper_hall: corridor
  ground_lift: corridor
  upper_lift: corridor
  blood_1: [sample, blood]
  blood_2: [sample, blood]
  blood_3: [sample, blood]
  urine: sample
  swab: sample
  biopsy: sample

facts:
  - robot_at(lab)
  - battery() == 20
  - payload() == 0
  - locked(room_202)
  - at(blood_1, room_101)
  - at(blood_2, room_201)
  - at(blood_3, room_202)
  - at(urine, room_102)
  - at(swab, room_201)
  - at(biopsy, room_202)
  - weight(blood_1) == 0.2
  - weight(blood_2) == 0.2
  - weight(blood_3) == 0.2
  - weight(urine) == 0.5
  - weight(swab) == 0.1
  - weight(biopsy) == 1.7

map:
  places:
    lab: [0, 4]
    analyser: {pose: [-2, 4], room: lab}
    dock: {pose: [2, 4], room: lab}
    west_hall: [0, 0]
    room_101: [0, -4]
    middle_hall: [15, -10]
    pharmacy: [15, -14]
    isolation_room: [15, 0]
    east_hall: [30, 0]
    room_102: [30, -4]
    ground_lift: [34, 0]
  links:
    - [lab, west_hall]
    - [room_101, west_hall]
    - [west_hall, middle_hall]
    - [pharmacy, middle_hall]
    - [middle_hall, east_hall]
    - [west_hall, isolation_room]
    - [isolation_room, east_hall]
    - [room_102, east_hall]
    - [east_hall, ground_lift]
    - {between: [ground_lift, upper_lift], lift: 90}
    - {between: [upper_lift, upper_hall], length: 12}
    - {between: [upper_hall, room_201], length: 4}
    - {between: [upper_hall, room_202], length: 4, door: not locked(room_202)}
