"""Plans as lists of commands, such as ["place(all fruit, the fridge)", "close(the fridge)"].

The model only parses. It never sees the scene, and names each thing by a phrase in the person's
words, which the resolver looks up. A command names a goal, and the engine works out the steps.
"""
