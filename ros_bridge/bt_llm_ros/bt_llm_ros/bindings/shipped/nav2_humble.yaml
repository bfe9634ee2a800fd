# The same as `nav2`. Bindings of version 1 may name it.
version: 1
include: [nav2]
