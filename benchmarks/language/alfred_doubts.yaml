# The rows of ALFRED's cases.json whose words contradict their goal, by number. Model-labelled.
# A row whose words only leave the goal open, such as "on a table", is not listed: a question helps.
version: 1
doubts:
  "1": it says a magazine, and the goal has a book
  "3": it says a game, and the goal has a book
  "11": it asks for a newspaper too
  "15": it says the shelf, and the goal has the cart beside it
  "19": it says a bottle and a newspaper, and the goal has a candle and the toilet
  "20": it says nail polish, and the goal has a candle
  "39": it says a potato, and the goal has an egg
  "51": it says the cabinet, and the goal has the side table beside it
  "61": it says a CD, and the goal has a mug
  "87": it says a shelf, and the goal has the cart beside it
  "95": it says the sink, and the goal has the counter beside it
  "96": it says the sink, and the goal has the counter beside it
  "99": it says the sink, and the goal has the cabinet beside it
  "107": it also asks to knock a roll off the toilet
  "128": it says a bowl, and the goal has a vase
  "129": it says a bowl, and the goal has a vase
  "192": it says a table, and the goal has the dresser beside two tables
  "196": it says vases, and the goal has glass bottles
  "197": it says vases, and the goal has glass bottles
  "198": it says vases, and the goal has glass bottles
