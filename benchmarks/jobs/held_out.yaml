# Five wordings of each of the office's jobs. Model-written. Never tune the prompt on these.
version: 1
patrol:
  - Overnight, cycle through the rooms. When you are down to 20 percent, dock and then resume.
  - Everybody has gone home, so keep watch over the rooms one by one, and charge below 20%.
  - room to room, forever. under 20% battery -> charge
  - Your job is to tour all three rooms repeatedly, breaking off to recharge at a fifth of the battery.
  - Could you keep looking in on each room? Don't stop, except to charge when you're at twenty percent.
gather:
  - Round up any cups that are standing on the tables, and take them to the sink.
  - I think we left some cups on the tables. Into the sink with them, please.
  - clear cups off tables, put in sink
  - However many cups you find on the tables, they all need to end up in the sink.
  - The cleaners want the tables free of cups, and the cups in the sink.
deliver:
  - This parcel is for reception. Stay there until the button is pushed, or bring it back after 120 seconds.
  - Drop the parcel at reception if they confirm by button within two minutes. If not, return it.
  - parcel -> reception, wait 2 min for button, else bring back
  - Would you take the parcel to reception? They sign for it with the button. After two minutes without, it comes back to the mail desk.
  - Go to reception with the parcel and allow two minutes for a press of the button before you carry it back.
tidy:
  - Shelve the clutter, and on no account enter the clean room.
  - This office is a mess. Put things away, but the clean room is out of bounds.
  - tidy the office pls, not allowed in clean room
  - Keep clear of the clean room while you move the odds and ends into storage.
  - Make the place presentable by putting the clutter away. You must not set foot in the clean room.
