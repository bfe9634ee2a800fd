# `moveit` with a GripperCommand, which Humble's and Jazzy's gripper controllers serve.
version: 1
include: [moveit]
skills:
  pick:
    steps:
      open:
        type: control_msgs/action/GripperCommand
        goal:
          command: {position: $gripper_open, max_effort: $gripper_effort}
      grasp:
        goal:
          command: {position: $gripper_closed}
