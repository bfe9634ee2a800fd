"""PDDL in and out, by way of unified-planning, which only these modules import.

`reading` parses the files, and `importing` makes ours of them, with `actions` and `expressions`.
`exporting` goes the other way.
"""
