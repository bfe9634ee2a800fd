"""The built-in simulator as a ROS robot."""
