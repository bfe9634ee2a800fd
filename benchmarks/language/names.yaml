# Words, each with the things that they mean and with near misses. Model-labelled. The resolver's
# prompt and thresholds are set on these, so many are from the development halves of the other sets.
version: 1
names:
  waste bin: {means: [waste], not: [shelf]}
  counter: {means: [counter top], not: [sink, coffee machine]}
  nightstand: {means: [side table], not: [dining table, bed]}
  tub: {means: [bathtub], not: [toilet]}
  red cloth: {means: [cloth], not: [scrub brush]}
  bottle of cleaning spray: {means: [spray bottle], not: [soap bottle]}
  cupboard: {means: [cabinet], not: [sink]}
  couch: {means: [sofa], not: [arm chair]}
  clock: {means: [alarm clock], not: [watch]}
  set of keys: {means: [key chain], not: [credit card]}
  rag: {means: [cloth], not: [plunger]}
  trash can: {means: [garbage can], not: [toilet]}
  toilet tank: {means: [toilet], not: [toilet paper hanger]}
  metal cart: {means: [cart], not: [shelf]}
  remote: {means: [remote control], not: [cell phone]}
  chair: {means: [arm chair], not: [sofa]}
  coffee mug: {means: [mug], not: [coffee machine]}
  soda: {means: [sprite, pepsi], not: [bottled water]}
  cola: {means: [coke, pepsi], not: [sprite, redbull]}
  sweet drink: {means: [coke, orange soda], not: [bottled unsweetened tea]}
  fruit: {means: [orange], not: [orange soda, energy bar]}
  tool: {means: [hammer, wrench], not: [carrot, red mug]}
  vegetable: {means: [broccoli], not: [pretzels]}
  beer: {means: [lager], not: [espresso]}
  something to eat: {means: [rice chips], not: [sponge]}
  reading material: {means: [atlas], not: [pen]}
  something to cut wood: {means: [saw], not: [hammer, pliers]}
  something to plug a phone in: {means: [charger], not: [laptop]}
  something warm to wear: {means: [cardigan], not: [tissues]}
  long yellow thing that monkeys eat: {means: [banana], not: [orange]}
  somewhere cold: {means: [fridge], not: [cupboard]}
  somewhere to store things: {means: [storage shelf], not: [sink]}
  something that moves air: {means: [fan], not: [radio]}
  music: {means: [radio], not: [lantern]}
  telly: {means: [television], not: [heater]}
  sissors: {means: [scissors], not: [knife]}
  headphones: {not: [phone]}
  mallet: {not: [hammer]}
  cordless drill: {not: [screwdriver]}
  chisel: {not: [saw]}
  steak: {not: [tea, pie]}
  fork: {not: [plate]}
  hearing aid: {not: [glasses]}
  phone charger: {not: [phone]}
  air conditioner: {not: [fan]}
  balcony: {not: [hall table]}
  apple juice: {not: [apple]}
  Sprite: {not: [pepsi]}
  walking stick: {not: [broom]}
  something to warm someone up: {means: [blanket, cardigan], not: [novel, pills, juice]}
  cold place: {means: [fridge], not: [cupboard]}
  something to lather hair with: {means: [shampoo], not: [toothbrush]}
  pillow: {not: [blanket]}
  Fanta: {not: [coke]}
  remote control: {means: [remote], not: [phone]}
  something with bubbles: {means: [pepsi, sprite], not: [bottled water]}
  snack that is quiet to eat: {means: [orange], not: [multigrain chips]}
  something spicy: {means: [jalapeno chips], not: [energy bar]}
  drink without calories: {means: [bottled water], not: [coke]}
