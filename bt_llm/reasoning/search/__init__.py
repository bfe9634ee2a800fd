"""From a goal to a list of actions, by heuristic search. `planner` is the way in.

`relevance` picks the actions that the goal leads to, and `task` encodes them as bits. `agenda` and
`best_first` find a plan, guided by `relaxation`. `improvement` shortens it, and `refilling` makes
it last.
"""
