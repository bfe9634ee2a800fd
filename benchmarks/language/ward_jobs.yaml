# Jobs in the shipped ward. Model-written and model-labelled, after its domain's examples were fixed.
version: 1
cases:
  - {world: ward, say: "Round up the samples from both floors and leave them in the lab.", goal: "all(at(s, lab) for s in sample)"}
  - {world: ward, say: "The pathologist wants the biopsy in the lab.", goal: "at(biopsy, lab)"}
  - {world: ward, say: "Would you run the swab down to the pharmacy?", goal: "at(swab, pharmacy)"}
  - {world: ward, say: "All blood goes to the lab this morning.", goal: "all(at(s, lab) for s in blood)"}
  - {world: ward, say: "Get the urine tested.", goal: "analysed(urine)"}
  - {world: ward, say: "Analyse blood 1 and blood 2.", goal: "analysed(blood_1) and analysed(blood_2)"}
  - {world: ward, say: "Meet me in room 201.", goal: "robot_at(room_201)"}
  - {world: ward, say: "Plug yourself in until you're full.", goal: "battery() == 100"}
  - {world: ward, say: "The swab and blood 2 both need to come down to the lab.", goal: "at(swab, lab) and at(blood_2, lab)"}
  - {world: ward, say: "Clear the samples out of room 202 and take them to the lab.", goal: "at(blood_3, lab) and at(biopsy, lab)"}
  - {world: ward, say: "Bring the lab every sample other than the urine.", goal: "all(at(s, lab) for s in sample if s != urine)"}
  - {world: ward, say: "Stay clear of the isolation room and fetch the swab to the lab.", goal: "at(swab, lab)", order: ["navigate(middle_hall)", "load(swab)", "navigate(middle_hall)"]}
  - {world: ward, say: "Go to room 102, avoiding the isolation room.", goal: "robot_at(room_102)", order: ["navigate(middle_hall)", "navigate(room_102)"]}
  - {world: ward, say: "Room 202 needs unlocking.", goal: "not locked(room_202)"}
  - {world: ward, say: "Load blood 1 onto the tray.", goal: "on_tray(blood_1)"}
  - {world: ward, say: "Deliver the urine to the lab and afterwards go to room 101.", goal: "at(urine, lab) and robot_at(room_101)"}
  - {world: ward, say: "Put the sample from room 102 through the analyser.", goal: "analysed(urine)"}
  - {world: ward, say: "blood 3 to pharmacy asap", goal: "at(blood_3, pharmacy)"}
  - {world: ward, say: "Take the patient in room 102 for a scan."}
  - {world: ward, say: "Fetch the stool sample to the lab."}
