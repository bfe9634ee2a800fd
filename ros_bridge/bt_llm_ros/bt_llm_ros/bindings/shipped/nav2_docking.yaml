# `charge` by Nav2's docking server, on Jazzy and later: dock, wait until the battery is full, undock.
# A charger's name is its id in the dock database, and its entry in `poses` is the staging pose.
version: 1
skills:
  charge:
    steps:
      dock:
        action: dock_robot
        type: nav2_msgs/action/DockRobot
        goal: {use_dock_id: true, dock_id: $charger}
        feedback: docking for ${docking_time} s, after ${num_retries} retries
        result:
          - {status: rejected, retry_for: 30, fail: robot_fault, message: the docking server is not active}
          - status: aborted
            when: {error_code: [903, 904, 905, 906, 907]}
            fail: failed
            message: "Nav2's error ${error_code}: ${error_msg}"
          - {status: aborted, fail: robot_fault, message: "Nav2's error ${error_code}: ${error_msg}"}
      wait:
        listen: battery_state
        type: sensor_msgs/msg/BatteryState
        result:
          - {when: {percentage: {above: 1.001}}, fail: robot_fault, message: "the charge is ${percentage}, and not from 0 to 1"}
          - {when: {percentage: {above: 0.96}}, succeed: true}
          - {retry_for: 14400, fail: failed, message: "the battery is at ${percentage}"}
      undock:
        action: undock_robot
        type: nav2_msgs/action/UndockRobot
        owed_after: dock
        result:
          # The server aborts with no code if the robot is not on the dock.
          - {status: aborted, when: {error_code: 0}, succeed: true}
          - {status: aborted, fail: robot_fault, message: "Nav2's error ${error_code}: ${error_msg}"}
