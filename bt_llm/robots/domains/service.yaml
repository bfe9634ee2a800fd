version: 1
name: service
description: A service robot with wheels, a battery, a camera and one gripper.

types:
  item:
  cup: item
  place:
  room: place
  surface: place
  table: surface
  charger: place
  button:

predicates:
  at:
    params: {item: item, place: place}
    description: the item is on or in the place
    default: unknown
  robot_at:
    params: {place: place}
    description: the robot is at the place
  holding:
    params: {item: item}
    description: the robot holds the item
  pressed:
    params: {button: button}
    description: somebody is pressing the button
    live: true

readings:
  battery:
    value: number
    description: its charge, in percent
    range: [0, 100]
    consumable: true
    live: true
    stale_after: 30
  pose:
    params: {item: item}
    value: pose
    description: where the camera saw the item
    stale_after: 30

exclusive:
  - at(item, _), holding(item)
  - robot_at(_)
  - holding(_)

skills:
  navigate:
    description: go to {place}
    params: {place: place}
    requires:
      - battery() > 0
    effects:
      - robot_at(place)
    resources: [base]
    cost: 30
    deadline: 600
    failures:
      blocked: {description: the way is blocked, unsure: true, retry: later}

  detect:
    description: look at {place}
    params: {place: place}
    requires:
      - robot_at(place)
    senses:
      - for: {x: item}
        then: at(x, place)
    resources: [camera]
    cost: 2

  pick:
    description: pick up {item}
    params: {item: item}
    requires:
      - any(at(item, p) and robot_at(p) for p in place)
      - not any(holding(x) for x in item)
    effects:
      - holding(item)
      - not known(pose(item))
    resources: [arm, base]
    cost: 5
    failures:
      slipped: {description: it slipped from the gripper, retry: now}
      too_heavy: {description: it is too heavy to lift}
      not_found:
        description: it is not there
        retry: later
        implies:
          - for: {p: place}
            when: robot_at(p)
            then: not at(item, p)

  place:
    description: put {item} at {place}
    params: {item: item, place: place}
    requires:
      - holding(item)
      - robot_at(place)
    effects:
      - at(item, place)
    last_resort: place not in surface
    resources: [arm, base]
    cost: 4
    failures:
      blocked: {description: something is in the way, retry: later}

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
    failures:
      no_contact: {description: the charger makes no contact, retry: now}

examples:
  things:
    hall: room
    ward: room
    store: room
    boiler_room: room
    trolley: table
    counter: table
    supply_rack: surface
    nurses_station: surface
    base: charger
    bell: button
    chart: [item, paper]
    form: [item, paper]
    sample: item
  facts:
    - robot_at(hall)
    - at(chart, counter)
    - at(form, ward)
    - at(sample, store)
  commands:
    - instruction: Take the chart to the ward.
      restatement: Bring the chart to the ward.
      plan: ["place(the chart, the ward)"]
    - instruction: Keep doing rounds of the rooms, and recharge when you drop below 35 percent.
      restatement: Patrol all rooms. Charge below 35.
      plan: ["patrol(places=all rooms, low=35)"]
    - instruction: Find all the paper that is lying on tables and stack it on the rack.
      restatement: Gather all paper to the rack.
      plan: ["gather(things=all paper, to=the rack)"]
    - instruction: Mop the hall.
      restatement: No command mops.
      plan: ["cannot(mop the hall)"]
    - instruction: Run the sample to the nurses' station. If nobody rings within five minutes, return it.
      restatement: Deliver the sample to the nurses' station. Wait 300 seconds for the button. Else take it back where it is.
      plan: ["deliver(item=the sample, to=the nurses' station, button=the button, seconds=300, back_to=where the sample is)"]
    - instruction: Clear everything away, and stay out of the boiler room.
      restatement: Tidy all clutter into storage. Never enter the boiler room.
      plan: ["tidy(things=all clutter, to=somewhere to store things, never_enter=the boiler room)"]
    - instruction: Fetch that form or the chart to the rack without going through the ward.
      restatement: Bring that form or the chart to the rack. Never go to the ward.
      plan: ["place(that form or the chart, the rack)", "never navigate(the ward)"]
    - instruction: The night shift left its cups about. The nurses want them back.
      restatement: Gather all cups to the nurses' station.
      plan: ["gather(things=all cups, to=the nurses' station)"]
    - instruction: Guard the ward, the hall and the store all night, and charge at a quarter of the battery.
      restatement: Patrol all rooms. Charge below 25.
      plan: ["patrol(places=all rooms, low=25)"]
    - instruction: The ward is closed to you today. Put the paperwork in the archive.
      restatement: Tidy all paper to the archive. Never enter the ward.
      plan: ["tidy(things=all paper, to=the archive, never_enter=the ward)"]
    - instruction: Stand at the counter holding the form until they confirm, a minute at most, then put it back on the trolley.
      restatement: Deliver the form to the counter. Wait 60 seconds for the button. Else take it back to the trolley.
      plan: ["deliver(item=the form, to=the counter, button=the button, seconds=60, back_to=the trolley)"]
    - instruction: Go and charge.
      restatement: Charge the battery.
      plan: ["battery() >= 95"]
    - instruction: Don't go into the lab while you get this place in order.
      restatement: Tidy all clutter into storage. Never enter the lab.
      plan: ["tidy(things=all clutter, to=somewhere to store things, never_enter=the lab)"]
    - instruction: go round lab, hall and ward again and again; dock under 30
      restatement: Patrol all rooms. Charge below 30.
      plan: ["patrol(places=all rooms, low=30)"]
    - instruction: The chart is for the archive. No press of the button in 3 min, and it goes back to whoever sent it.
      restatement: Deliver the chart to the archive. Wait 180 seconds for the button. Else take it back where it is.
      plan: ["deliver(item=the chart, to=the archive, button=the button, seconds=180, back_to=where the chart is)"]
  tasks:
    - instruction: Take the chart to the ward.
      restatement: Take the chart to the ward.
      plan: {achieve: "at(chart, ward)"}
    - instruction: Keep doing rounds of the rooms, and recharge when you drop below 35 percent.
      restatement: Patrol every room without end. Charge below 35 percent.
      plan: {subtree: patrol, args: {places: room, low: 35}}
    - instruction: Find all the paper that is lying on tables and stack it on the rack.
      restatement: Look on the tables for paper. Take each one to the supply_rack.
      plan: {subtree: gather, args: {things: paper, to: supply_rack}}
    - instruction: Mop the hall.
      restatement: The robot has no way to mop.
      plan: {refuse: I cannot mop.}
    - instruction: Run the sample to the nurses' station. If nobody rings within five minutes, return it.
      restatement: Deliver the sample to the nurses_station. Wait 300 seconds for the bell. Else take it back to the store, where it is now.
      plan:
        subtree: deliver
        args: {item: sample, to: nurses_station, button: bell, seconds: 300, back_to: store}
    - instruction: Clear everything away, and stay out of the boiler room.
      restatement: Take every item to the supply_rack, where things are stored. Never enter the boiler_room.
      plan: {subtree: tidy, args: {things: item, to: supply_rack, never_enter: boiler_room}}
    - instruction: Take it over there.
      restatement: The instruction names neither the thing nor the place.
      plan: {ask: "What should I take, and where to?"}
    - instruction: Fetch the sample to the rack without going through the ward.
      restatement: Take one thing, the sample, to the supply_rack. Never go to the ward.
      plan: {never: robot_at(ward), child: {achieve: "at(sample, supply_rack)"}}
    - instruction: The night shift left its cups about. The nurses want them back.
      restatement: Look on the tables for every cup. Take each one to the nurses_station.
      plan: {subtree: gather, args: {things: cup, to: nurses_station}}
    - instruction: The ward is closed to you today. Sort out the paperwork.
      restatement: Take every paper to the supply_rack, where things are stored. Never enter the ward.
      plan: {subtree: tidy, args: {things: paper, to: supply_rack, never_enter: ward}}
    - instruction: Stand at the counter holding the form until they ring, a minute at most, then put it back.
      restatement: Deliver the form to the counter. Wait 60 seconds for the bell. Else take it back to the ward, where it is now.
      plan:
        subtree: deliver
        args: {item: form, to: counter, button: bell, seconds: 60, back_to: ward}
    - instruction: Go and charge.
      restatement: Charge the battery.
      plan: {achieve: battery() >= 95}
    - instruction: Bring me a stapler.
      restatement: The scene has no stapler.
      plan: {refuse: There is no stapler here.}
  repairs:
    - instruction: Take the chart to the ward.
      failed: {do: pick, args: {item: chart}}
      code: not_found
      purpose: to move the chart
      restatement: That is the same goal, so it will do.
      plan: {achieve: holding(chart)}
    - instruction: Take the sample to the ward.
      failed: {achieve: "at(sample, ward)"}
      step: {do: pick, args: {item: sample}}
      code: too_heavy
      purpose: to deliver the sample
      restatement: Nothing else is the sample, so it will not do.
      plan: {refuse: I cannot lift the sample.}
    - instruction: Put the form away on the rack.
      failed: {achieve: "at(form, supply_rack)"}
      step: {do: navigate, args: {place: supply_rack}}
      code: blocked
      purpose: to tidy the form away
      restatement: The form can be kept at the nurses_station too, so it will do.
      plan: {achieve: "at(form, nurses_station)"}
