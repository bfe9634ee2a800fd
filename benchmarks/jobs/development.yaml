# The prompt is tuned on these, so they measure nothing. Model-written.
version: 1
patrol:
  - Make the rounds of all the rooms until further notice, and head for the dock whenever the battery dips below 20%.
  - We're closing for the night. Keep an eye on every room, one after another, and recharge at 20 percent.
  - loop lobby, workshop, meeting room nonstop; charge when under 20
  - I want each room inspected continuously. Should you have less than 20% left, charge and pick up where you stopped.
  - Sentry duty through the rooms, no end time. Never mind a break for charging once you hit twenty percent.
  - Walk the rooms till morning and plug in when the charge is less than 20%.
  - Guard the building by touring each room in turn. Low battery (20%) means charge first.
  - Patrol the three rooms all night. Under 20% battery, go and charge, then carry on where you were.
  - Be our night watchman and go from room to room. Top up at the dock whenever you fall under 20 percent.
  - Check on the lobby, the workshop and the meeting room over and over, charging if the battery is below 20.
  - until I tell you to stop, circle through all rooms. at 20% go recharge and resume
  - Security shift, please. Visit every room again and again, and don't let the battery get much under a fifth.
gather:
  - The meeting is over, so move whatever cups are on the tables to the sink.
  - Could you hunt down the cups on our tables and leave them in the sink?
  - cups -> sink. check every table
  - No cup should be left on a table. They go in the sink.
  - There's a bunch of used coffee cups around the tables, get them to the sink for washing.
  - All cups from the tables to the sink, please.
  - See whether there are cups on the tables and wash them up, I mean put them in the sink.
  - Put every cup on the tables into the sink.
  - People have left cups on the tables. Collect them all and drop them in the sink.
  - Bus the tables, all the cups go to the sink.
  - take any dirty cups you find on the tables to the sink, i don't know how many there are
  - The sink is where the cups belong. Clear them off both tables.
deliver:
  - Hand the parcel in at reception once they press the button. If two minutes pass without it, return the parcel.
  - Please run this parcel to reception and wait up to 120 s for someone to push the button; failing that, it goes back to the mail desk.
  - parcel for reception. needs button confirmation within two mins or bring it back here to the mail desk
  - Try delivering the parcel at reception. Nobody on the button after a couple of minutes? Then put it back where you got it.
  - Offer the parcel at the reception desk for two minutes. A button press means they accept, and otherwise you take it back.
  - Bring the parcel to reception. They have two minutes to press the button, or it goes back.
  - Parcel to reception; no button press within 2 min means return to sender.
  - Take the parcel to reception and wait for the button. After two minutes, bring it back.
  - Deliver the parcel to the reception. If no one presses the button in 2 minutes, return it to the mail desk.
  - Reception needs this parcel. Give them 120 seconds to hit the button, otherwise take it back to where it was.
  - carry the parcel over to reception, hold on for a button press, max two minutes, else back to the mail desk
  - Wait at reception with the parcel until someone confirms with the button. Give up after two minutes and return it.
tidy:
  - Get the clutter stored away. Whatever happens, stay out of the clean room.
  - The clean room is a no-go area. Please straighten up the rest of the office.
  - put all the stray stuff on the shelf but dont go in the clean room
  - Visitors are coming, so clear up the clutter. Entering the clean room is forbidden.
  - Without ever going into the clean room, stow everything that is lying about.
  - Clean up the office. Do not go into the clean room.
  - Put away whatever is lying around, avoiding the clean room.
  - Tidy up, but never enter the clean room.
  - Put the clutter on the storage shelf. The clean room is off limits.
  - You are not allowed in the clean room. Apart from that, get the office neat and put things in storage.
  - pick up the mess and shelve it, just keep out of the clean room
  - Declutter the place without setting a wheel in the clean room.
