version: 1
name: household
description: A home robot with wheels, a camera and one gripper.

types:
  item:
  place:
  surface: place
  container: place
  device: place
  person: place
  heater: [container, device]

predicates:
  at:
    params: {item: item, place: place}
    description: the item is on or in the place, or with the person
    default: unknown
  robot_at:
    params: {place: place}
    description: the robot is at the place
  holding:
    params: {item: item}
    description: the robot holds the item
  open:
    params: {container: container}
    description: its door or lid is open
  on:
    params: {device: device}
    description: it is switched on
  heated:
    params: {item: item}
    description: the item has been warmed up

readings:
  pose:
    params: {item: item}
    value: pose
    description: where the camera saw the item
    stale_after: 30
  weight:
    params: {item: item}
    value: number
    description: in kilograms

exclusive:
  - at(item, _), holding(item)
  - robot_at(_)
  - holding(_)

restore:
  - not open(container)
  - not on(device)

skills:
  navigate:
    description: go to {place}
    params: {place: place}
    effects:
      - robot_at(place)
    resources: [base]
    cost: 10
    deadline: 300
    success_rate: 0.95
    failures:
      blocked: {description: the way is blocked, unsure: true, retry: later}

  detect:
    description: look at {place}
    params: {place: place}
    requires:
      - robot_at(place)
    senses:
      - open(place)
      - on(place)
      - for: {x: item}
        when: place not in container or open(place)
        then: at(x, place)
    resources: [camera]
    cost: 2

  pick:
    description: pick up {item}
    params: {item: item}
    requires:
      - any(at(item, p) and robot_at(p) and (p not in container or open(p)) for p in place)
      - not any(holding(x) for x in item)
    effects:
      - holding(item)
      - not known(pose(item))
    resources: [arm, base]
    cost: 5
    success_rate: 0.9
    failures:
      slipped: {description: it slipped from the gripper, retry: now}
      too_heavy: {description: it is too heavy to lift}
      not_found:
        description: it is not there
        retry: later
        implies:
          - for: {p: place}
            when: robot_at(p) and (p not in container or open(p))
            then: not at(item, p)

  place:
    description: put {item} at {place}
    params: {item: item, place: place}
    requires:
      - item != place
      - holding(item)
      - robot_at(place)
      - place not in container or open(place)
    effects:
      - at(item, place)
    last_resort: place not in surface
    resources: [arm, base]
    cost: 4
    failures:
      blocked: {description: something is in the way, retry: later}

  open:
    description: open {container}
    params: {container: container}
    requires:
      - robot_at(container)
      - container not in heater or not on(container)
    effects:
      - open(container)
    resources: [arm, base]
    cost: 3
    failures:
      locked: {description: it is locked}

  close:
    description: close {container}
    params: {container: container}
    requires:
      - robot_at(container)
    effects:
      - not open(container)
    resources: [arm, base]
    cost: 3
    failures:
      blocked: {description: something is in the way, retry: later}

  switch_on:
    description: switch on {device}
    params: {device: device}
    requires:
      - robot_at(device)
      - device not in heater or not open(device)
    effects:
      - on(device)
      - for: {x: item}
        when: device in heater and at(x, device) and not open(device)
        then: heated(x)
    resources: [arm, base]
    cost: 2

  switch_off:
    description: switch off {device}
    params: {device: device}
    requires:
      - robot_at(device)
    effects:
      - not on(device)
    resources: [arm, base]
    cost: 2

examples:
  things:
    user: person
    nurse: person
    bench: surface
    desk: surface
    locker: container
    bin: container
    oven: heater
    radio: device
    lemonade: [item, drink]
    cocoa: [item, drink]
    cider: [item, drink]
    pear: [item, fruit]
    plum: [item, fruit]
    stew: [item, food]
    pen: [item, tool]
    tape: [item, tool]
  facts:
    - robot_at(user)
    - at(lemonade, bench)
    - at(cocoa, locker)
    - at(cider, locker)
    - at(pear, bench)
    - at(plum, desk)
    - at(stew, locker)
    - at(pen, desk)
    - at(tape, desk)
    - on(radio)
  commands:
    - instruction: Hand me the pen, throw the plum away and open the oven.
      restatement: Bring me the pen. Put the plum in the trash can. Open the oven.
      plan: ["place(the pen, me)", "place(the plum, the trash can)", "open(the oven)"]
    - instruction: put a cooked beetroot on a tray
      restatement: Put a heated beetroot on a tray.
      plan: ["place(a heated beetroot, a tray)"]
    - instruction: Paint the bench.
      restatement: No command paints.
      plan: ["cannot(paint the bench)"]
    - instruction: Pick up the stapler and bring it over to the nurse.
      restatement: Bring the stapler to the nurse.
      plan: ["place(the stapler, the nurse)"]
    - instruction: Move two tins of polish from the stool to the far side of the piano.
      restatement: Put 2 polish tins at the piano.
      plan: ["place(2 polish tins, the piano)"]
    - instruction: Look for cocoa in the locker, and if the locker is locked, get lemonade.
      restatement: Bring me the cocoa. Failing that, bring me the lemonade.
      plan: ["place(the cocoa, me)", "failing that: place(the lemonade, me)"]
    - instruction: I'd like the stew, nice and hot.
      restatement: Bring me the heated stew.
      plan: ["place(the heated stew, me)"]
    - instruction: Can you lift the stew?
      restatement: Pick up the stew.
      plan: ["pick(the stew)"]
    - instruction: Give that folder to the doctor.
      restatement: Bring that folder to the doctor.
      plan: ["place(that folder, the doctor)"]
    - instruction: Any drink will do for the nurse, but no cider and no cocoa.
      restatement: Bring the nurse any drink except the cider and the cocoa.
      plan: ["place(any drink except the cider and the cocoa, the nurse)"]
    - instruction: Open the oven, but give me the cocoa beforehand.
      restatement: First bring me the cocoa. Then open the oven.
      plan: ["place(the cocoa, me)", "open(the oven)"]
    - instruction: It is too noisy in here.
      restatement: Turn off something that makes noise.
      plan: ["switch_off(something that makes noise)"]
    - instruction: could u get me teh stapelr
      restatement: Bring me the stapler.
      plan: ["place(the stapler, me)"]
    - instruction: Take the ruler or the chalk to the desk, and keep away from the oven.
      restatement: Put the ruler or the chalk on the desk. Never go to the oven.
      plan: ["place(the ruler or the chalk, the desk)", "never navigate(the oven)"]
    - instruction: Should the bin be open, the pear goes in it, and if not, on the desk.
      restatement: If the bin is open, put the pear in the bin. Else put the pear on the desk.
      plan: ["if open(the bin): place(the pear, the bin)", "else: place(the pear, the desk)"]
    - instruction: Empty the locker onto the bench, apart from the stew, and shut the hatch.
      restatement: Put all things from the locker except the stew on the bench. Close the hatch.
      plan: ["place(all things from the locker except the stew, the bench)", "close(the hatch)"]
    - instruction: My poster has come off the wall, get me something to fix it.
      restatement: Bring me something to stick up a poster.
      plan: ["place(something to stick up a poster, me)"]
    - instruction: swich on teh projecter
      restatement: Turn on the projector.
      plan: ["switch_on(the projector)"]
    - instruction: The vegetables all go in the basket.
      restatement: Put all vegetables in the basket.
      plan: ["place(all vegetables, the basket)"]
    - instruction: Put the crayons on the bench, but stop if the oven comes on.
      restatement: Put all crayons on the bench. Stop if the oven is on.
      plan: ["place(all crayons, the bench)", "stop if on(the oven)"]
    - instruction: Throw the pear away after you've given the nurse the tape.
      restatement: First bring the tape to the nurse. Then put the pear in the trash can.
      plan: ["place(the tape, the nurse)", "place(the pear, the trash can)"]
    - instruction: 把笔放进储物柜，再把收音机关掉。
      restatement: Put the pen in the locker. Turn off the radio.
      plan: ["place(the pen, the locker)", "switch_off(the radio)"]
    - instruction: Slice the melon, and bring me three straws.
      restatement: No command slices the melon. Bring me 3 straws.
      plan: ["cannot(slice the melon)", "place(3 straws, me)"]
    - instruction: microwave a bun and stick it in the top shelf of the locker
      restatement: Put a heated bun in the locker.
      plan: ["place(a heated bun, the locker)"]
    - instruction: Either start the heater or shut the hatch, and wait by the piano.
      restatement: Turn on the heater or close the hatch. Go to the piano.
      plan: ["switch_on(the heater) or close(the hatch)", "navigate(the piano)"]
    - instruction: Before you go to the nurse, get the radio going.
      restatement: First turn on the radio. Then go to the nurse.
      plan: ["switch_on(the radio)", "navigate(the nurse)"]
    - instruction: Plums give me a rash, but I fancy a juicy fruit.
      restatement: Bring me a juicy fruit except the plum.
      plan: ["place(a juicy fruit except the plum, me)"]
    - instruction: Take a scarf out of the basket, warm it up, and leave it under the stairs.
      restatement: Put a heated scarf from the basket at the stairs.
      plan: ["place(a heated scarf from the basket, the stairs)"]
    - instruction: The chalk goes in the locker, or on the stool if you can't get in.
      restatement: Put the chalk in the locker. Failing that, put the chalk on the stool.
      plan: ["place(the chalk, the locker)", "failing that: place(the chalk, the stool)"]
    - instruction: Could I have a mint-flavoured sweet?
      restatement: Bring me a mint-flavoured sweet.
      plan: ["place(a mint-flavoured sweet, me)"]
    - instruction: Polish my shoes for tonight.
      restatement: No command polishes.
      plan: ["cannot(polish the shoes)"]
    - instruction: Leave the projector alone. I want the ruler, not the pen, and the hatch shouldn't be open.
      restatement: Bring me the ruler. Close the hatch.
      plan: ["place(the ruler, me)", "close(the hatch)"]
    - instruction: Open the hatch, unless the heater is on. Then switch that off.
      restatement: If the heater is on, turn it off. Else open the hatch.
      plan: ["if on(the heater): switch_off(the heater)", "else: open(the hatch)"]
    - instruction: 医生想吃炖菜，加热后送过去。
      restatement: Bring the heated stew to the doctor.
      plan: ["place(the heated stew, the doctor)"]
    - instruction: Get all four things off the stool and onto the piano.
      restatement: Put all things from the stool on the piano.
      plan: ["place(all things from the stool, the piano)"]
    - instruction: Swap the stew and the tape.
      restatement: Put the stew where the tape is, and the tape where the stew is.
      plan: ["place(the stew, where the tape is)", "place(the tape, where the stew is)"]
    - instruction: The hatch shouldn't be open, and I don't want the kiln going any more.
      restatement: Close the hatch. Turn off the kiln.
      plan: ["close(the hatch)", "switch_off(the kiln)"]
    - instruction: Carry the easel to the stage. If the projector goes off, drop everything.
      restatement: Put the easel on the stage. Stop if the projector is off.
      plan: ["place(the easel, the stage)", "stop if not on(the projector)"]
    - instruction: Fetch me that marker.
      restatement: Bring me that marker.
      plan: ["place(that marker, me)"]
    - instruction: This picture has to be nailed up. Put the right tool on the stool.
      restatement: Put something to drive nails on the stool.
      plan: ["place(something to drive nails, the stool)"]
    - instruction: Don't touch the radio, but kill the projector and put the heater on.
      restatement: Turn off the projector. Turn on the heater.
      plan: ["switch_off(the projector)", "switch_on(the heater)"]
    - instruction: I want a sandwich with no meat in it.
      restatement: Bring me a sandwich without meat.
      plan: ["place(a sandwich without meat, me)"]
    - instruction: Give the doctor the folder, though only once the hatch is shut, so do that.
      restatement: First close the hatch. Then bring the folder to the doctor.
      plan: ["close(the hatch)", "place(the folder, the doctor)"]
    - instruction: "Just done: Put the pen in the bin.\nBefore that: at(pen, desk)\nNow: at(pen, bin)\nInstruction: Undo that."
      restatement: The pen was on the desk. Put the pen on the desk.
      plan: ["place(the pen, the desk)"]
    - instruction: Is the ruler on the stool? If so, I'll have it. Otherwise put the chalk there.
      restatement: If the ruler is on the stool, bring me the ruler. Else put the chalk on the stool.
      plan: ["if at(the ruler, the stool): place(the ruler, me)", "else: place(the chalk, the stool)"]
    - instruction: Without opening the locker, find the nurse a crayon, and leave the radio on.
      restatement: Bring the nurse a crayon. Never open the locker.
      plan: ["place(a crayon, the nurse)", "never open(the locker)"]
    - instruction: "Take the whatsit to the rack.\nQuestion: What do you mean by \"the whatsit\"?\nAnswer: One ruler, any will do, on the stool."
      restatement: Put any ruler on the stool.
      plan: ["place(any ruler, the stool)"]
    - instruction: 我要写字，给我拿支铅笔吧。
      restatement: Bring me a pencil.
      plan: ["place(a pencil, me)"]
    - instruction: Put the flute somewhere that it can't get wet.
      restatement: Put the flute somewhere dry.
      plan: ["place(the flute, somewhere dry)"]
    - instruction: Put the kiln on once you've loaded the vase and shut the door.
      restatement: First put the vase in the kiln. Then close the kiln. Then turn on the kiln.
      plan: ["place(the vase, the kiln)", "close(the kiln)", "switch_on(the kiln)"]
    - instruction: Neither the kiln nor the projector should be running.
      restatement: Turn off the kiln. Turn off the projector.
      plan: ["switch_off(the kiln)", "switch_off(the projector)"]
    - instruction: Everybody gets a straw.
      restatement: Bring a straw to every person.
      plan: ["place(a straw, every person)"]
    - instruction: "I'd like the ruler, but the doctor comes first: he's waiting for the folder."
      restatement: First bring the folder to the doctor. Then bring me the ruler.
      plan: ["place(the folder, the doctor)", "place(the ruler, me)"]
    - instruction: 打开暖气，然后拿着尺子等我。
      restatement: Turn on the heater. Pick up the ruler.
      plan: ["switch_on(the heater)", "pick(the ruler)"]
    - instruction: When you've finished taking the easel to the stage, come here.
      restatement: First put the easel on the stage. Then come to me.
      plan: ["place(the easel, the stage)", "navigate(me)"]
    - instruction: I could do with some vitamins.
      restatement: Bring me something with vitamins.
      plan: ["place(something with vitamins, me)"]
    - instruction: The cocoa or the lemonade for the doctor, and switch the projector on.
      restatement: Bring the cocoa or the lemonade to the doctor. Turn on the projector.
      plan: ["place(the cocoa or the lemonade, the doctor)", "switch_on(the projector)"]
    - instruction: Find the nurse a sweet but don't open the basket, and shut the oven.
      restatement: Bring the nurse a sweet. Never open the basket. Close the oven.
      plan: ["place(a sweet, the nurse)", "never open(the basket)", "close(the oven)"]
    - instruction: Open the locker or start the kiln, and then go to the stage or come over to me.
      restatement: Open the locker or turn on the kiln. Then go to the stage or to me.
      plan: ["open(the locker) or switch_on(the kiln)", "navigate(the stage or me)"]
    - instruction: "Just done: Go to the stage.\nBefore that: robot_at(desk)\nNow: robot_at(stage)\nInstruction: Get the tape and bin it."
      restatement: Put the tape in the trash can.
      plan: ["place(the tape, the trash can)"]
    - instruction: A warm bun for the nurse. The doctor will take the tape, or the chalk.
      restatement: Bring a heated bun to the nurse. Bring the tape or the chalk to the doctor.
      plan: ["place(a heated bun, the nurse)", "place(the tape or the chalk, the doctor)"]
  tasks:
    - instruction: Hand me the pen, throw the plum away and open the oven.
      restatement: Bring the pen to the user. Put the plum in the bin. Open the oven.
      plan: {achieve: "at(pen, user) and at(plum, bin) and open(oven)"}
    - instruction: Get me a hammer.
      restatement: The scene has no hammer.
      plan: {refuse: There is no hammer here.}
    - instruction: Put all the fruit in the locker and shut it.
      restatement: Put all fruit in the locker. Close the locker.
      plan: {achieve: "all(at(x, locker) for x in fruit) and not open(locker)"}
    - instruction: Look for cocoa in the locker, and if the locker is locked, get lemonade.
      restatement: Bring the cocoa to the user. Failing that, bring the lemonade to the user.
      plan:
        fallback:
          - achieve: at(cocoa, user)
          - achieve: at(lemonade, user)
    - instruction: I'd like the stew, nice and hot.
      restatement: Heat the stew. Bring the stew to the user.
      plan: {achieve: "heated(stew) and at(stew, user)"}
    - instruction: pick up the pear
      restatement: Pick up the pear and hold it.
      plan: {achieve: holding(pear)}
    - instruction: Paint the bench.
      restatement: The robot has no way to paint.
      plan: {refuse: I cannot paint.}
    - instruction: Take two different drinks to the desk while the radio is playing.
      restatement: Take 2 drinks to the desk. Stop if the radio is off.
      plan:
        stop_if: not on(radio)
        child: {achieve: "count(at(x, desk) for x in drink) >= 2"}
    - instruction: Any drink will do for the nurse, but no cider and no cocoa.
      restatement: Take one drink to the nurse, not the cider or the cocoa.
      plan: {achieve: "any(at(x, nurse) for x in drink if x != cider and x != cocoa)"}
    - instruction: Swap the stew and the tape.
      restatement: The stew is now at the locker, and the tape at the desk. So take the stew to the desk, and the tape to the locker.
      plan: {achieve: "at(stew, desk) and at(tape, locker)"}
    - instruction: Turn the radio off, then pick up the tape, then come here.
      restatement: First turn the radio off. Then pick up the tape and hold it. Then go to the user.
      plan:
        sequence:
          - achieve: not on(radio)
          - achieve: holding(tape)
          - achieve: robot_at(user)
    - instruction: Put the tools on the bench, but stop if the oven comes on.
      restatement: Put all tools on the bench. Stop if the oven is on.
      plan:
        stop_if: on(oven)
        child: {achieve: "all(at(x, bench) for x in tool)"}
    - instruction: Throw that away.
      restatement: The instruction does not say which thing, and a wrong guess would lose one.
      plan: {ask: "What should I throw away?"}
    - instruction: "Clear that one away.\nQuestion: Which thing, and where to?\nAnswer: the tape, in the bin"
      restatement: Put the tape in the bin.
      plan: {achieve: "at(tape, bin)"}
    - instruction: Bring the pen to the nurse, and keep away from the oven and the bin.
      restatement: Take the pen to the nurse. Never go to the oven or the bin.
      plan: {never: robot_at(oven) or robot_at(bin), child: {achieve: "at(pen, nurse)"}}
    - instruction: It is too noisy in here.
      restatement: The radio makes noise. Turn the radio off.
      plan: {achieve: not on(radio)}
    - instruction: Empty the locker onto the bench, apart from the stew.
      restatement: Take all items that are now at the locker, but not the stew, to the bench.
      plan: {achieve: "all(at(x, bench) for x in item if at(x, locker) and x != stew)"}
    - instruction: Fetch me a piece of plum cake.
      restatement: The scene has a plum, but no cake.
      plan: {refuse: There is no cake here.}
    - instruction: I could do with some vitamins.
      restatement: Fruit has vitamins. Bring one fruit to the user.
      plan: {achieve: "any(at(x, user) for x in fruit)"}
    - instruction: Should the bin be open, the pear goes in it, and if not, on the desk.
      restatement: If the bin is open, put the pear in the bin. Else put the pear on the desk.
      plan:
        if: open(bin)
        then: {achieve: "at(pear, bin)"}
        else: {achieve: "at(pear, desk)"}
    - instruction: The tape goes in the bin. If it won't open, leave the tape on the bench.
      restatement: Put the tape in the bin. Failing that, put the tape on the bench.
      plan:
        fallback:
          - achieve: at(tape, bin)
          - achieve: at(tape, bench)
    - instruction: The nurse needs three pens.
      restatement: Take 3 of pen to the nurse.
      plan: {achieve: "count(at(x, nurse) for x in pen) >= 3"}
    - instruction: Open the oven, but give me the cocoa beforehand.
      restatement: First bring the cocoa to the user. Then open the oven.
      plan:
        sequence:
          - achieve: at(cocoa, user)
          - achieve: open(oven)
    - instruction: My poster has come off the wall, get me something to fix it.
      restatement: The best thing in the scene for that is the tape. Bring the tape to the user.
      plan: {achieve: "at(tape, user)"}
    - instruction: Throw the pear away after you've given the nurse the tape.
      restatement: First take the tape to the nurse. Then put the pear in the bin.
      plan:
        sequence:
          - achieve: at(tape, nurse)
          - achieve: at(pear, bin)
    - instruction: Is there a drink with alcohol in it for me?
      restatement: Of the drinks, the cider has alcohol. Bring the cider to the user.
      plan: {achieve: "at(cider, user)"}
    - instruction: 把笔放进储物柜，再把收音机关掉。
      restatement: 笔 is the pen, 储物柜 the locker, 收音机 the radio. Put the pen in the locker. Turn the radio off.
      plan: {achieve: "at(pen, locker) and not on(radio)"}
    - instruction: Once you have finished moving the plum to the bench, switch the oven on.
      restatement: First put the plum on the bench. Then turn the oven on.
      plan:
        sequence:
          - achieve: at(plum, bench)
          - achieve: on(oven)
    - instruction: Plums give me a rash, but I'd like some fruit.
      restatement: Bring one fruit to the user, not the plum.
      plan: {achieve: "any(at(x, user) for x in fruit if x != plum)"}
    - instruction: The stew has gone off. Get rid of it, and find me something sour.
      restatement: Put the stew in the bin. The lemonade is sour, so bring the lemonade to the user.
      plan: {achieve: "at(stew, bin) and at(lemonade, user)"}
    - instruction: Make a round of all the places.
      restatement: Go to all places.
      plan: {achieve: "all(robot_at(x) for x in place)"}
    - instruction: Bin the cider, and bring me something to mend the desk with.
      restatement: Put the cider in the bin. The tape mends, so bring the tape to the user.
      plan: {achieve: "at(cider, bin) and at(tape, user)"}
    - instruction: Can you lift the stew?
      restatement: Pick up the stew and hold it.
      plan: {achieve: holding(stew)}
    - instruction: Hand the nurse anything, so long as it is not the pen.
      restatement: Take one item to the nurse, not the pen.
      plan: {achieve: "any(at(x, nurse) for x in item if x != pen)"}
    - instruction: I fancy a juicy fruit.
      restatement: Of the fruit, the pear is juicy. Bring the pear to the user.
      plan: {achieve: "at(pear, user)"}
    - instruction: Could you pass me the lemonade?
      restatement: Bring the lemonade to the user.
      plan: {achieve: "at(lemonade, user)"}
  repairs:
    - instruction: Bring me the cocoa.
      failed: {achieve: "at(cocoa, user)"}
      step: {do: open, args: {container: locker}}
      code: locked
      purpose: to drink something
      restatement: The lemonade is a drink too, so it will do.
      plan: {achieve: "at(lemonade, user)"}
    - instruction: I have to sign this, get me the pen.
      failed: {achieve: "at(pen, user)"}
      step: {do: pick, args: {item: pen}}
      code: too_heavy
      purpose: to write
      restatement: Tape does not write, so it will not do.
      plan: {refuse: Nothing else here writes.}
    - instruction: Take the plum to the bench.
      failed: {do: pick, args: {item: plum}}
      code: not_found
      purpose: to move the plum
      restatement: That is the same goal, so it will do.
      plan: {achieve: "holding(plum)"}
    - instruction: Put the tape away in the locker.
      failed: {achieve: "at(tape, locker)"}
      step: {do: open, args: {container: locker}}
      code: locked
      purpose: to tidy the tape away
      restatement: The tape can be kept on the bench too, so it will do.
      plan: {achieve: "at(tape, bench)"}
    - instruction: I want the pear, and nothing else.
      failed: {achieve: "at(pear, user)"}
      step: {do: pick, args: {item: pear}}
      code: too_heavy
      purpose: to get one thing and nothing else
      restatement: The user has ruled out anything else, so it will not do.
      plan: {refuse: Only the pear is wanted.}
    - instruction: I'd like the plum.
      failed: {achieve: "at(plum, user)"}
      step: {do: navigate, args: {place: desk}}
      code: blocked
      purpose: to eat some fruit
      restatement: The pear is fruit too, so it will do.
      plan: {achieve: "at(pear, user)"}
    - instruction: The plum is mouldy, throw it away.
      failed: {achieve: "at(plum, bin)"}
      step: {do: pick, args: {item: plum}}
      code: too_heavy
      purpose: to be rid of the mouldy plum
      restatement: The pear is not the mouldy one, so it will not do.
      plan: {refuse: I cannot lift the plum.}
    - instruction: Carry the pen to the nurse.
      failed: {do: navigate, args: {place: desk}}
      code: blocked
      purpose: to move the pen
      restatement: That is the same goal, so it will do.
      plan: {achieve: robot_at(desk)}
    - instruction: Leave the lemonade on the desk.
      failed: {achieve: "at(lemonade, desk)"}
      step: {do: navigate, args: {place: desk}}
      code: blocked
      purpose: to put the lemonade somewhere
      restatement: The lemonade can be left in the locker too, so it will do.
      plan: {achieve: "at(lemonade, locker)"}
    - instruction: Make sure the radio is off, and then carry the pen to the bench.
      failed: {check: not on(radio)}
      purpose: to get some quiet
      restatement: That is the same goal, so it will do.
      plan: {achieve: not on(radio)}
    - instruction: Lock the pen up in the locker, so that nobody takes it.
      failed: {achieve: "at(pen, locker)"}
      step: {do: open, args: {container: locker}}
      code: locked
      purpose: to keep the pen safe
      restatement: The bench does not keep it safe, so it will not do.
      plan: {refuse: No other place is safe.}
    - instruction: Take the stew to the nurse.
      failed: {achieve: "at(stew, nurse)"}
      step: {do: navigate, args: {place: nurse}}
      code: blocked
      purpose: to feed the nurse
      restatement: That does not feed the nurse, so it will not do.
      plan: {refuse: I cannot get to the nurse.}
    - instruction: open the bin and give the nurse the pear
      failed: {achieve: "at(pear, nurse)"}
      step: {do: pick, args: {item: pear}}
      code: too_heavy
      purpose: to give the nurse some fruit
      restatement: The plum is fruit too, so it will do.
      plan: {achieve: "at(plum, nurse)"}
    - instruction: get me the cider
      failed: {achieve: "at(cider, user)"}
      step: {do: pick, args: {item: cider}}
      code: too_heavy
      purpose: to get some drink
      restatement: The lemonade is a drink too, so it will do.
      plan: {achieve: "at(lemonade, user)"}
    - instruction: Bring the pear, but stop if the radio goes on.
      failed: {guard: not on(radio), child: {achieve: "at(pear, user)"}}
      purpose: to stop once the radio goes on
      restatement: The user told the robot to stop in this case, so it will not do.
      plan: {refuse: I was told to stop.}
  wordings:  # model-written; only `distill` reads them
    at(pen, user):
      - bring me the pen
      - get me the pen
      - fetch me the pen
      - fetch the pen
      - grab me the pen
      - find me the pen
      - gimme the pen
      - let me have the pen
      - bring the pen over here
      - get the pen for me
      - dig out the pen and hand it to me
      - serve me the pen
      - I want the pen.
      - I need the pen.
      - I'd love the pen.
      - I'll take the pen.
      - I could use the pen over here.
      - Can I get the pen?
      - May I have the pen, please?
      - The pen, please.
      - The pen to me.
      - I'd like the pen brought over.
      - Where's the pen? Bring it to me.
      - Is there any chance of the pen?
      - I can't reach the pen from here.
    at(pen, nurse):
      - give the nurse the pen
      - take the pen to the nurse
      - hand the pen to the nurse
      - bring the nurse the pen
      - let the nurse have the pen
      - get the nurse the pen
      - The nurse wants the pen.
      - The nurse is asking for the pen. Take it over.
      - The pen is for the nurse.
      - The nurse would like the pen.
      - The nurse is waiting for the pen.
      - serve the pen to the nurse
    at(pen, desk):
      - put the pen on the desk
      - leave the pen on the desk
      - set the pen down on the desk
      - move the pen to the desk
      - lay the pen out on the desk
      - return the pen to the desk
      - put the pen back on the desk
      - shift the pen onto the desk
      - drop the pen off at the desk
      - carry the pen over to the desk
      - get the pen and put it on the desk
      - The pen belongs on the desk.
      - The pen goes on the desk.
      - I want the pen on the desk.
      - The pen needs moving to the desk.
      - The pen onto the desk, please.
    at(pen, locker):
      - put the pen in the locker
      - put the pen away in the locker
      - stick the pen in the locker
      - pop the pen into the locker
      - store the pen in the locker
      - toss the pen in the locker
      - load the pen into the locker
      - The pen should be in the locker.
      - The pen lives in the locker, so put it back.
    at(pen, bin):
      - throw the pen away
      - throw out the pen
      - get rid of the pen
      - dispose of the pen
      - toss the pen
      - The pen is rubbish now.
    holding(pen):
      - pick the pen up
      - hold the pen
      - hold on to the pen
      - take the pen in your gripper
    robot_at(desk):
      - drive to the desk
      - go and stand by the desk
      - wait at the desk
      - park yourself next to the desk
      - go over to the desk and stay there
      - go near the desk
      - I want you at the desk.
    robot_at(user): [come here, come back to me, come over]
    open(locker): [open up the locker, pull the locker open, I need the locker open., Can the locker be opened?]
    not open(locker):
      - shut the locker
      - close the locker up
      - push the locker shut
      - Somebody left the locker open.
      - The locker shouldn't be open.
      - I don't want the locker open.
    on(radio):
      - turn the radio on
      - put the radio on
      - switch the radio on
      - start the radio
      - get the radio going
      - fire up the radio
      - run the radio
      - The radio on, please.
      - I'd like the radio on.
    not on(radio):
      - turn the radio off
      - switch the radio off
      - stop the radio
      - put the radio out
      - The radio off, please.
      - The radio has been left on.
      - I don't want the radio on any longer.
    heated(stew): [heat the stew up, warm the stew, reheat the stew, microwave the stew, The stew is cold. Warm it through.]
    heated(stew) and at(stew, user):
      - Heat the stew and bring it to me.
      - Warm up the stew for me and hand it over.
      - I want the stew, but hot.
      - Bring me the stew, warmed.
    heated(stew) and at(stew, desk):
      - Warm the stew, then leave it on the desk.
      - Reheat the stew and put it on the desk.
      - I'd like the stew hot and on the desk.
    heated(stew) and at(stew, nurse):
      - Heat up the stew and take it to the nurse.
      - The nurse wants the stew, piping hot.
    at(pen, locker) and not open(locker):
      - Put the pen in the locker and close it.
      - Shut the pen in the locker.
    at(pen, oven) and not open(oven) and on(oven):
      - Put the pen in the oven, shut it and start it.
    all(at(x, desk) for x in item if at(x, bench)):
      - Clear the bench onto the desk.
      - Empty the bench and put it all on the desk.
    at(pen, user) and at(pear, nurse):
      - The pen for me, and the pear for the nurse.
      - I'll have the pen, and the nurse gets the pear.
    at(pen, nurse) and at(pear, nurse):
      - The nurse needs the pen. Take her the pear as well.
      - Find the nurse and give him the pen and the pear.
    heated(stew) and at(stew, nurse) and at(pen, nurse):
      - The nurse wants the stew, warmed, along with the pen.
    not open(locker) and not on(radio):
      - I want neither the locker open nor the radio running.
    at(pen, desk) and at(pear, locker):
      - Put the pen on the desk and the pear in the locker.
