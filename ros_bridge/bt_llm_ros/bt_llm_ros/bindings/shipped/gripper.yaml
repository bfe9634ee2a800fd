# A gripper with no arm to move, on Humble and Jazzy: `pick` closes it and `place` opens it.
# The positions, in metres, and the effort, in newtons, are to be set for your gripper.
version: 1
skills:
  pick:
    action: gripper_controller/gripper_cmd
    type: control_msgs/action/GripperCommand
    goal:
      command: {position: 0.0, max_effort: 20.0}
    result:
      # A stall is a grasp, although a controller may abort on it.
      - {when: {stalled: true}, succeed: true}
      - {when: {reached_goal: true}, fail: slipped, message: the gripper closed on nothing}
      - {fail: failed, message: the gripper neither stalled nor closed}
  place:
    action: gripper_controller/gripper_cmd
    type: control_msgs/action/GripperCommand
    goal:
      command: {position: 0.08, max_effort: 20.0}
    result:
      - {when: {reached_goal: false}, fail: blocked, message: the gripper did not open}
