# A gripper with no arm to move, on Jazzy and later: `pick` closes it and `place` opens it.
# The positions, in metres, and the effort, in newtons, are to be set for your gripper.
version: 1
include: [gripper]
skills:
  pick:
    type: control_msgs/action/ParallelGripperCommand
    goal:
      command: {position: [0.0], effort: [20.0]}
  place:
    type: control_msgs/action/ParallelGripperCommand
    goal:
      command: {position: [0.08], effort: [20.0]}
