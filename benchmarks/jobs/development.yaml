# The prompt is tuned on these, so they measure nothing. Model-written.
version: 1
patrol:
  - Walk the rooms till morning and plug in when the charge is less than 20%.
  - Guard the building by touring each room in turn. Low battery (20%) means charge first.
  - Patrol the three rooms all night. Under 20% battery, go and charge, then carry on where you were.
  - Be our night watchman and go from room to room. Top up at the dock whenever you fall under 20 percent.
  - Check on the lobby, the workshop and the meeting room over and over, charging if the battery is below 20.
  - until I tell you to stop, circle through all rooms. at 20% go recharge and resume
  - Security shift, please. Visit every room again and again, and don't let the battery get much under a fifth.
gather:
  - All cups from the tables to the sink, please.
  - See whether there are cups on the tables and wash them up, I mean put them in the sink.
  - Put every cup on the tables into the sink.
  - People have left cups on the tables. Collect them all and drop them in the sink.
  - Bus the tables, all the cups go to the sink.
  - take any dirty cups you find on the tables to the sink, i don't know how many there are
  - The sink is where the cups belong. Clear them off both tables.
deliver:
  - Bring the parcel to reception. They have two minutes to press the button, or it goes back.
  - Parcel to reception; no button press within 2 min means return to sender.
  - Take the parcel to reception and wait for the button. After two minutes, bring it back.
  - Deliver the parcel to the reception. If no one presses the button in 2 minutes, return it to the mail desk.
  - Reception needs this parcel. Give them 120 seconds to hit the button, otherwise take it back to where it was.
  - carry the parcel over to reception, hold on for a button press, max two minutes, else back to the mail desk
  - Wait at reception with the parcel until someone confirms with the button. Give up after two minutes and return it.
tidy:
  - Clean up the office. Do not go into the clean room.
  - Put away whatever is lying around, avoiding the clean room.
  - Tidy up, but never enter the clean room.
  - Put the clutter on the storage shelf. The clean room is off limits.
  - You are not allowed in the clean room. Apart from that, get the office neat and put things in storage.
  - pick up the mess and shelve it, just keep out of the clean room
  - Declutter the place without setting a wheel in the clean room.
