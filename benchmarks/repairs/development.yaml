# The prompt is tuned on these, so they measure nothing. Model-written and model-labelled.
# Each tree fails under --replan engine. A case without a goal must end in a failure.
version: 1
cases:
  - say: I'd like a pepsi
    tree: {achieve: "at(pepsi, user)"}
    faults: &fridge_locked [{skill: open, args: {container: fridge}, fail: locked}]
    goal: count(at(x, user) for x in soda) == 1
    status: substituted
  - say: bring me an apple, I'm hungry
    tree: {achieve: "at(apple, user)"}
    faults: [{skill: navigate, args: {place: counter}, fail: blocked}]
    goal: at(banana, user)
    status: substituted
  - say: get me the cookies
    tree: {achieve: "at(cookies, user)"}
    faults: &cupboard_locked [{skill: open, args: {container: cupboard}, fail: locked}]
    goal: at(chips, user)
    status: substituted
  - say: put the cup away in the cupboard
    tree: {achieve: "at(cup, cupboard)"}
    faults: *cupboard_locked
    goal: at(cup, shelf) or at(cup, counter) or at(cup, sink)
    status: substituted
  - say: get the banana off the table, put it on the shelf
    tree: {achieve: "at(banana, shelf)"}
    faults: [{skill: navigate, args: {place: shelf}, fail: blocked}]
    goal: at(banana, counter) or at(banana, cupboard) or at(banana, fridge)
    status: substituted
  - say: bring me the coke
    tree:
      sequence:
        - {do: navigate, args: {place: table}}
        - {do: pick, args: {item: coke}}
        - {do: navigate, args: {place: user}}
        - {do: place, args: {item: coke, place: user}}
    hidden: ["at(coke, shelf)"]
    goal: at(coke, user)
  - say: throw the sponge away
    tree:
      sequence:
        - {do: navigate, args: {place: sink}}
        - {do: pick, args: {item: sponge}}
        - {do: navigate, args: {place: trash}}
        - {do: place, args: {item: sponge, place: trash}}
    faults: [{skill: navigate, call: 2, fail: blocked}]
    goal: at(sponge, trash)
  - say: bring the orange
    tree:
      sequence:
        - {do: navigate, args: {place: counter}}
        - {do: pick, args: {item: orange}}
        - {do: navigate, args: {place: user}}
        - {do: place, args: {item: orange, place: user}}
    faults: [{skill: pick, args: {item: orange}, fail: too_heavy}]
    goal: count(at(x, user) for x in fruit) == 1
    status: substituted
  - say: put the coke in the fridge and bring me the apple
    tree: {achieve: "at(coke, fridge) and at(apple, user)"}
    faults: [{skill: pick, args: {item: apple}, fail: too_heavy}]
    goal: at(coke, fridge) and count(at(x, user) for x in fruit) == 1
    status: substituted
  - say: Bring me the milk for my cereal. Nothing else will do.
    tree: {achieve: "at(milk, user)"}
    faults: *fridge_locked
  - say: I spilled something, bring the sponge
    tree: {achieve: "at(sponge, user)"}
    faults: [{skill: navigate, args: {place: sink}, fail: blocked}]
  - say: heat the tea
    tree: {achieve: heated(tea)}
    faults: [{skill: open, args: {container: microwave}, fail: locked}]
  - say: throw the banana away, it's rotten
    tree: {achieve: "at(banana, trash)"}
    faults: [{skill: pick, args: {item: banana}, fail: too_heavy}]
  - say: Take the apple to the table, and stop at once if the microwave comes on.
    tree: {guard: not on(microwave), child: {achieve: "at(apple, table)"}}
    faults: [{time: 18, set: ["on(microwave)"], seen: true}]
  - say: keep the water cold, put it in the fridge
    tree: {achieve: "at(water, fridge)"}
    faults: *fridge_locked
