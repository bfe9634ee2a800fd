"""The robot that the engine drives: ROS servers and topics, by way of bindings."""
