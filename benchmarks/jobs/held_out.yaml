# Five wordings of each of the office's jobs. Model-written. Never tune the prompt on these.
version: 1
patrol:
  - Keep making the circuit of the rooms tonight, and get some charge whenever you sink under 20 percent.
  - I need the rooms watched around the clock. Battery under 20%? Charge, then back to it.
  - patrol rooms indefinitely, recharge threshold 20%
  - Go through each of the rooms, then start over, and so on. Stop off at the dock if you have less than twenty percent.
  - Please do the night rounds of all three rooms, with a charging break any time the battery reads below 20.
gather:
  - Search the tables for cups and carry each one over to the sink.
  - Lunch is finished. Whatever cups were left on the tables should go in the sink.
  - all cups on tables go to sink thanks
  - Would you clear the empty cups from the tables? The sink is the place for them.
  - I can't tell how many cups are still on the tables, but get every last one into the sink.
deliver:
  - Carry the parcel to reception and hang on for the button. If it isn't pressed in two minutes, take the parcel back.
  - Reception is expecting the parcel. They'll press the button for it; after 120 seconds of nothing, return it to the mail desk.
  - deliver parcel to reception, button timeout 2 minutes, then return
  - See if anyone at reception will accept the parcel by pressing the button. Two minutes is the limit, and then it comes back.
  - The parcel goes to reception, provided that the button is pressed within two minutes. Otherwise put it back.
tidy:
  - Put all the clutter in storage, and never go into the clean room.
  - Things are lying all over the place. Tidy them away, staying outside the clean room.
  - clear up the clutter, clean room = forbidden
  - Could you neaten up the office? Just don't enter the clean room.
  - The clean room is sealed today, so keep out of it as you put the loose things on the shelf.
