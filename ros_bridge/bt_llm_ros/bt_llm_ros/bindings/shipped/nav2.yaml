# Nav2, on Humble and later. The file that includes this gives `poses`, one for each place.
version: 1
skills:
  navigate:
    action: navigate_to_pose
    type: nav2_msgs/action/NavigateToPose
    goal:
      pose: $poses[place]
    feedback: ${distance_remaining} m left
    result:
      - {status: rejected, retry_for: 30, fail: robot_fault, message: Nav2 is not active}
      # Only an aborted goal has failed: a success may hold the error code of a recovery on the way.
      # Humble has no codes, so the rules that name one are optional.
      - status: aborted
        when: {error_code: [102, 202, 702, 712, 9002]}
        optional: true
        retry_for: 10
        fail: robot_fault
        message: "Nav2 lacks a transform, error ${error_code}: ${error_msg}"
      - status: aborted
        when: {error_code: [1, 2, 107]}
        optional: true
        retry_for: 10
        fail: robot_fault
        message: "a part of Nav2 does not answer, error ${error_code}: ${error_msg}"
      - status: aborted
        when: {error_code: [203, 205]}
        optional: true
        fail: robot_fault
        message: "the robot is outside its map or inside an obstacle, Nav2's error ${error_code}: ${error_msg}"
      - status: aborted
        when: {error_code: [101, 201, 9001]}
        optional: true
        fail: robot_fault
        message: "Nav2 cannot load a plugin or its tree, error ${error_code}: ${error_msg}"
      - status: aborted
        when: {error_code: {not: 0}}
        optional: true
        fail: blocked
        message: "Nav2's error ${error_code}: ${error_msg}"
      - {status: aborted, fail: blocked}
