# Jobs in the shipped ward. Model-written and model-labelled, after its domain's examples were fixed.
version: 1
cases:
  - {world: ward, say: "Bring all the samples down to the lab.", goal: "all(at(s, lab) for s in sample)"}
  - {world: ward, say: "The lab is waiting for the swab.", goal: "at(swab, lab)"}
  - {world: ward, say: "Could you get the urine sample over to the pharmacy?", goal: "at(urine, pharmacy)"}
  - {world: ward, say: "Collect the blood samples and hand them in at the lab.", goal: "all(at(s, lab) for s in blood)"}
  - {world: ward, say: "Have the biopsy analysed.", goal: "analysed(biopsy)"}
  - {world: ward, say: "Run all the bloods through the analyser.", goal: "all(analysed(s) for s in blood)"}
  - {world: ward, say: "Go up to room 202.", goal: "robot_at(room_202)"}
  - {world: ward, say: "Your battery is low, go and recharge.", goal: "battery() == 100"}
  - {world: ward, say: "Take blood 1 and the urine to the lab.", goal: "at(blood_1, lab) and at(urine, lab)"}
  - {world: ward, say: "Whatever samples are in room 201, bring them to the lab.", goal: "at(blood_2, lab) and at(swab, lab)"}
  - {world: ward, say: "Fetch every sample apart from the biopsy to the lab.", goal: "all(at(s, lab) for s in sample if s != biopsy)"}
  - {world: ward, say: "Get the urine to the lab without going through the isolation room.", goal: "at(urine, lab)", order: ["navigate(middle_hall)", "load(urine)", "navigate(middle_hall)"]}
  - {world: ward, say: "Analyse the swab, and bring the urine to the lab while that runs.", goal: "analysed(swab) and at(urine, lab)"}
  - {world: ward, say: "Unlock room 202.", goal: "not locked(room_202)"}
  - {world: ward, say: "Pick up the swab and hold on to it.", goal: "on_tray(swab)"}
  - {world: ward, say: "Drop blood 3 off at the lab, then wait in the pharmacy.", goal: "at(blood_3, lab) and robot_at(pharmacy)"}
  - {world: ward, say: "I need a result for the sample in room 101.", goal: "analysed(blood_1)"}
  - {world: ward, say: "move the biopsy to room 102 pls", goal: "at(biopsy, room_102)"}
  - {world: ward, say: "Change the sheets in room 101."}
  - {world: ward, say: "Bring the X-ray films to the lab."}
