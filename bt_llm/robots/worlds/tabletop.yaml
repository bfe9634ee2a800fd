version: 1
domain: tabletop
description: Two blocks and two cups, one of them full. The robot learns a weight only by lifting.

things:
  red_block: block
  blue_block: block
  green_cup: cup
  white_cup: cup

facts:
  - parked()
  - at(red_block, table)
  - at(blue_block, table)
  - at(green_cup, table)
  - at(white_cup, table)

hidden:
  - from_left(red_block) == 0.1
  - from_left(white_cup) == 0.3
  - from_left(blue_block) == 0.5
  - from_left(green_cup) == 0.7
  - weight(red_block) == 0.2
  - weight(blue_block) == 0.35
  - weight(green_cup) == 0.08
  - weight(white_cup) == 0.3
