shape_msgs/SolidPrimitive[] primitives
geometry_msgs/Pose[] primitive_poses
