"""Trees as py_trees behaviours, ticked on a robot."""
