# `pick` and `place` by MoveIt's MoveGroup and a ParallelGripperCommand. It has met only a stand-in.
# Each constant that is null must be given, since no guess is safe on your arm.
version: 1
constants:
  arm_group: null         # the planning group
  arm_frame: null         # a frame at the arm's base, such as base_link
  tool_link: null         # the link between the fingertips, whose z axis points out of the gripper
  tool_orientation: null  # of that link in arm_frame while it grasps: x, y, z, w
  carry_pose: null        # of that link while the robot drives: {frame: base_link, position: [...]}
  release_pose: null      # where to let go: one such pose, or one for each place
  gripper_open: null      # the gripper's positions, and its effort
  gripper_closed: null
  gripper_effort: null
  approach_offset: [0, 0, 0.1]  # where the goal lies, as seen from the tool, before and after a grasp
  position_tolerance: 0.005     # metres
  angle_tolerance: 0.05         # radians
  arm_speed: 0.1                # a share of its limits
skills:
  pick:
    unseen: not_found
    steps:
      open:
        action: gripper_controller/gripper_cmd
        type: control_msgs/action/ParallelGripperCommand
        goal:
          command: {position: [$gripper_open], effort: [$gripper_effort]}
        result:
          - {when: {reached_goal: false}, fail: robot_fault, message: the gripper did not open}
          - {facts: [not holding(item)]}
      approach:
        action: move_action
        type: moveit_msgs/action/MoveGroup
        frame: $arm_frame
        timeouts: {silence: 120}  # Humble's move_group answers nothing while it works
        feedback: $state
        goal:
          planning_options.planning_scene_diff: {is_diff: true, robot_state.is_diff: true}
          request:
            group_name: $arm_group
            start_state.is_diff: true
            num_planning_attempts: 3
            allowed_planning_time: 5
            max_velocity_scaling_factor: $arm_speed
            max_acceleration_scaling_factor: $arm_speed
            goal_constraints.0.orientation_constraints.0:
              header.frame_id: $arm_frame
              link_name: $tool_link
              orientation: $tool_orientation
              absolute_x_axis_tolerance: $angle_tolerance
              absolute_y_axis_tolerance: $angle_tolerance
              absolute_z_axis_tolerance: $angle_tolerance
              weight: 1
            goal_constraints.0.position_constraints.0:
              header.frame_id: $arm_frame
              link_name: $tool_link
              target_point_offset: $approach_offset
              constraint_region.primitives: [{type: 2, dimensions: [$position_tolerance]}]  # a sphere
              constraint_region.primitive_poses: [$pose(item)]
              weight: 1
        result:
          # After these the arm has not moved: no plan, a goal in collision or out of reach.
          - status: aborted
            when: {error_code.val: [-1, -2, -12, -13, -27, -31, 99999]}
            fail: failed
            message: MoveIt finds no way, error ${error_code.val}
          - {status: aborted, fail: robot_fault, message: "MoveIt's error ${error_code.val}"}
      reach:
        like: pick.approach
        goal:
          request:
            goal_constraints.0.position_constraints.0: {target_point_offset: [0, 0, 0]}
      grasp:
        like: pick.open
        goal:
          command: {position: [$gripper_closed]}
        result:
          # A stall is a grasp, although a controller may abort on it.
          - {when: {stalled: true}, succeed: true, facts: [holding(item)]}
          - {when: {reached_goal: true}, fail: slipped, message: the gripper closed on nothing, facts: [not holding(item)]}
          - {fail: robot_fault, message: the gripper neither stalled nor closed}
      lift:
        like: pick.approach
        owed_after: reach
        result:
          # With its arm out, the robot must not drive on.
          - {status: aborted, fail: robot_fault, message: "MoveIt's error ${error_code.val}"}
      check:
        like: pick.grasp
      retreat:
        like: pick.lift
        owed_after: approach
        goal:
          request:
            goal_constraints.0.position_constraints.0:
              target_point_offset: [0, 0, 0]
              constraint_region.primitive_poses: [$carry_pose]
  place:
    steps:
      approach:
        like: pick.approach
        goal: &at_the_release_pose
          request:
            goal_constraints.0.position_constraints.0:
              constraint_region.primitive_poses: ["$release_pose[place]"]
        result: &still_holding
          - status: aborted
            when: {error_code.val: [-1, -2, -12, -13, -27, -31, 99999]}
            fail: failed
            message: MoveIt finds no way, error ${error_code.val}
            facts: [holding(item)]
          - {status: aborted, fail: robot_fault, message: "MoveIt's error ${error_code.val}"}
      reach:
        like: pick.reach
        goal: *at_the_release_pose
        result: *still_holding
      release:
        like: pick.open
      lift:
        like: pick.lift
        goal: *at_the_release_pose
        owed_after: reach
      retreat:
        like: pick.retreat
        owed_after: approach
