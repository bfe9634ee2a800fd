# Nav2 on Jazzy and later. The file that includes this gives `poses`, one for each place.
version: 1
skills:
  navigate:
    action: navigate_to_pose
    type: nav2_msgs/action/NavigateToPose
    goal:
      pose: $poses[place]
    result:
      # A lost transform is a fault of the robot, which another route will not mend.
      - {when: {error_code: [102, 202, 9002]}, fail: failed, message: a transform is missing}
      - {when: {error_code: {not: 0}}, fail: blocked, message: $error_msg}
      - {status: aborted, fail: blocked}
