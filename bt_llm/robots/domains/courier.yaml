version: 1
name: courier
description: A hospital lab's robot, with a tray for three samples, a battery and a badge for doors.

types:
  sample:
  place:
  room: place
  corridor: place
  machine: place
  charger: place

things:
  lab: room
  analyser: machine
  dock: charger

predicates:
  at:
    params: {sample: sample, place: place}
    description: the sample is in the place
    default: unknown
  robot_at:
    params: {place: place}
    description: the robot is at the place
  on_tray:
    params: {sample: sample}
    description: the sample is on the tray
  locked:
    params: {room: room}
    description: the room is locked
  analysed:
    params: {sample: sample}
    description: the sample has been analysed

readings:
  battery:
    value: number
    description: its charge, in percent
    range: [0, 100]
    consumable: true
    live: true
  payload:
    value: number
    description: the kilograms on the tray
    range: [0, 2]
  weight:
    params: {sample: sample}
    value: number
    description: in kilograms

exclusive:
  - at(sample, _), on_tray(sample)
  - robot_at(_)

invariants:
  - count(at(s, analyser) for s in sample) <= 1
  - battery() >= 0.15 * distance(here, dock)  # enough to get home, and half as much for a detour

skills:
  navigate:
    description: go to {place}
    params: {place: place}
    effects:
      - robot_at(place)
      - battery() -= 0.1 * distance(here, place)
    resources: [base]
    cost: distance(here, place) / 0.5
    failures:
      blocked: {description: the way is blocked, unsure: true, retry: later, lasts: 600}

  detect:
    description: look at {place}
    params: {place: place}
    requires:
      - robot_at(place)
    senses:
      - for: {s: sample}
        then: at(s, place)
    resources: [camera]
    cost: 2

  load:
    description: put {sample} on the tray
    params: {sample: sample}
    requires:
      - any(at(sample, p) and robot_at(p) for p in place)
      - count(on_tray(s) for s in sample) < 3
    effects:
      - on_tray(sample)
      - payload() += weight(sample)
    resources: [base]
    cost: 8
    failures:
      not_found:
        description: it is not there
        retry: later
        implies:
          - for: {p: place}
            when: robot_at(p)
            then: not at(sample, p)

  deliver:
    description: leave {sample} in {place}
    params: {sample: sample, place: place}
    requires:
      - on_tray(sample)
      - robot_at(place)
    effects:
      - at(sample, place)
      - payload() == max(0, payload() - weight(sample))
    last_resort: place != lab
    resources: [base]
    cost: 8

  unlock:
    description: unlock {room} with the badge
    params: {room: room}
    requires:
      - distance(here, room) <= 5
    effects:
      - not locked(room)
    resources: [base]
    cost: 5

  analyse:
    description: start the analyser on {sample}
    params: {sample: sample}
    requires:
      - at(sample, analyser)
      - robot_at(analyser)
    effects:
      - after: 600
        when: at(sample, analyser)
        then: analysed(sample)
    resources: [base]
    cost: 4

  charge:
    description: charge at {charger}
    params: {charger: charger}
    requires:
      - robot_at(charger)
    effects:
      - battery() == 100
    resources: [base]
    cost: 600
    deadline: 14400

examples:
  things:
    theatre: room
    maternity: room
    morgue: room
    hall: corridor
    plasma: [sample, fluid]
    saliva: [sample, fluid]
    smear: sample
  facts:
    - robot_at(lab)
    - at(plasma, theatre)
    - at(saliva, maternity)
    - at(smear, theatre)
  commands:
    - instruction: Fetch the plasma for the lab.
      restatement: Bring the plasma to the lab.
      plan: ["deliver(the plasma, the lab)"]
    - instruction: Do a round and collect every sample.
      restatement: Bring all samples to the lab.
      plan: ["deliver(all samples, the lab)"]
    - instruction: Pick up the smear and drop it off in maternity.
      restatement: Bring the smear to maternity.
      plan: ["deliver(the smear, maternity)"]
    - instruction: Get the saliva and run it through the machine.
      restatement: Analyse the saliva.
      plan: ["analyse(the saliva)"]
    - instruction: Mop the hall.
      restatement: No command mops.
      plan: ["cannot(mop the hall)"]
    - instruction: Everything but the smear goes to the lab.
      restatement: Bring all samples except the smear to the lab.
      plan: ["deliver(all samples except the smear, the lab)"]
    - instruction: We need results for the fluids, and then wait in the theatre.
      restatement: Analyse all fluids. Then go to the theatre.
      plan: ["analyse(all fluids)", "navigate(the theatre)"]
    - instruction: Take the smear to the lab, but don't cut through the morgue.
      restatement: Bring the smear to the lab. Never go to the morgue.
      plan: ["deliver(the smear, the lab)", "never navigate(the morgue)"]
    - instruction: Top up your battery.
      restatement: Charge at the dock.
      plan: ["charge(the dock)"]
    - instruction: Put the plasma on your tray.
      restatement: Load the plasma.
      plan: ["load(the plasma)"]
