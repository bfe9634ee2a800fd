# The prompt is tuned on these, so they measure nothing. Model-written.
version: 1
patrol:
  - Walk the rooms till morning and plug in when the charge is less than 20%.
  - Guard the building by touring each room in turn. Low battery (20%) means charge first.
gather:
  - All cups from the tables to the sink, please.
  - See whether there are cups on the tables and wash them up, I mean put them in the sink.
deliver:
  - Bring the parcel to reception. They have two minutes to press the button, or it goes back.
  - Parcel to reception; no button press within 2 min means return to sender.
tidy:
  - Clean up the office. Do not go into the clean room.
  - Put away whatever is lying around, avoiding the clean room.
