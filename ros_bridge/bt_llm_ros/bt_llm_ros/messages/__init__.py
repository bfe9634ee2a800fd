"""ROS messages as plain values: `types` looks fields up, `reading` and `writing` convert them."""
