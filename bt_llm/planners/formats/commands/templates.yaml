# Examples for a domain that has few of its own: an instruction, its restatement, and its plan.

# {a}, {b} and {c} are orders for the domain's skills, and {A}, {B} and {C} their commands.
joined:
  - ["{a}, but first {b}.", "First {b}. Then {a}.", "{B}", "{A}"]
  - [Sing me a song., No command sings., cannot(sing a song)]
  - ["Could you {b} or {c}? And {a} too, please.", "Either {b} or {c}. Also {a}.", "{B} or {C}", "{A}"]
  - ["{c}, and don't {a}.", "{c}. Never {a}.", "{C}", "never {A}"]
  - ["{a}. If that doesn't work, {c}.", "{a}. Failing that, {c}.", "{A}", "failing that: {C}"]
  - ["{b} and paint the wall.", "{b}. No command paints.", "{B}", cannot(paint the wall)]
  - ["{c} and then either {a} or {b}.", "{c}. Then either {a} or {b}.", "{C}", "{A} or {B}"]
  - ["{c} or {a}, and {b}.", "Either {c} or {a}. Also {b}.", "{C} or {A}", "{B}"]
  - ["{a} and {b}, or else just {c}.", "Either {a} and {b}, or {c}.", "({A} and {B}) or {C}"]
  - ["Would you {a}, {b} and then {c}?", "{a}. Also {b}. Then {c}.", "{A}", "{B}", "{C}"]
  - ["Leave the easel alone, but {a} and {c}.", "{a}. Also {c}.", "{A}", "{C}"]

# {V} is the verb that puts a thing {x} in a place {y}.
moves:
  - - Pick up that {x} and bring it to the far {y}.
    - Bring that {x} to the far {y}.
    - "{V}(that {x}, the far {y})"
  - - We need two {x}s in {y} four.
    - Bring 2 {x}s to {y} 4.
    - "{V}(2 {x}s, {y} 4)"
  - - Get a {x} from the far {y} over to {y} 7.
    - Bring a {x} from the far {y} to {y} 7.
    - "{V}(a {x} from the far {y}, {y} 7)"
  - - Everything in {y} 2 goes to {y} 3, apart from the old {x}.
    - Bring all things from {y} 2 except the old {x} to {y} 3.
    - "{V}(all things from {y} 2 except the old {x}, {y} 3)"
  - - Leave the ninth {x} and the old {x} in the far {y}.
    - Bring {x} 9 and the old {x} to the far {y}.
    - "{V}({x} 9 and the old {x}, the far {y})"
  - - "{x} 7 to {y} 6 or {y} 8, please"
    - Bring {x} 7 to {y} 6 or {y} 8.
    - "{V}({x} 7, {y} 6 or {y} 8)"
  - - Send {x}s 6 and 8 to the third {y}.
    - Bring {x} 6 and {x} 8 to {y} 3.
    - "{V}({x} 6 and {x} 8, {y} 3)"
  - - A big {x} for {y} 5, and the old {x} for {y} 9.
    - Bring a big {x} to {y} 5. Bring the old {x} to {y} 9.
    - "{V}(a big {x}, {y} 5)"
    - "{V}(the old {x}, {y} 9)"
  - - The far {y} is waiting for the new {x}, not the old one, and for {x} 2.
    - Bring the new {x} and {x} 2 to the far {y}.
    - "{V}(the new {x} and {x} 2, the far {y})"
  - - Get {y} 3 a small {x}.
    - Bring a small {x} to {y} 3.
    - "{V}(a small {x}, {y} 3)"
  - - "Move it to {y} 1.\nQuestion: What do you mean by \"it\"?\nAnswer: the big {x}"
    - Bring the big {x} to {y} 1.
    - "{V}(the big {x}, {y} 1)"
