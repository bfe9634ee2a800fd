"""An engine as tools for an agent, over the Model Context Protocol.

`server` has the tools and `approval` asks the person. `session` drives the engine for them, and
`manual` tells the agent what it can write.
"""
