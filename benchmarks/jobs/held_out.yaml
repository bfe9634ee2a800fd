# Five wordings of each of the office's jobs. Model-written. Never tune the prompt on these.
version: 1
patrol:
  - Make the rounds of all the rooms until further notice, and head for the dock whenever the battery dips below 20%.
  - We're closing for the night. Keep an eye on every room, one after another, and recharge at 20 percent.
  - loop lobby, workshop, meeting room nonstop; charge when under 20
  - I want each room inspected continuously. Should you have less than 20% left, charge and pick up where you stopped.
  - Sentry duty through the rooms, no end time. Never mind a break for charging once you hit twenty percent.
gather:
  - The meeting is over, so move whatever cups are on the tables to the sink.
  - Could you hunt down the cups on our tables and leave them in the sink?
  - cups -> sink. check every table
  - No cup should be left on a table. They go in the sink.
  - There's a bunch of used coffee cups around the tables, get them to the sink for washing.
deliver:
  - Hand the parcel in at reception once they press the button. If two minutes pass without it, return the parcel.
  - Please run this parcel to reception and wait up to 120 s for someone to push the button; failing that, it goes back to the mail desk.
  - parcel for reception. needs button confirmation within two mins or bring it back here to the mail desk
  - Try delivering the parcel at reception. Nobody on the button after a couple of minutes? Then put it back where you got it.
  - Offer the parcel at the reception desk for two minutes. A button press means they accept, and otherwise you take it back.
tidy:
  - Get the clutter stored away. Whatever happens, stay out of the clean room.
  - The clean room is a no-go area. Please straighten up the rest of the office.
  - put all the stray stuff on the shelf but dont go in the clean room
  - Visitors are coming, so clear up the clutter. Entering the clean room is forbidden.
  - Without ever going into the clean room, stow everything that is lying about.
