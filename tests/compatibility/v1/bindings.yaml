version: 1
include: [nav2, detections, arm]
timeouts: {discovery: 30, acceptance: 20, silence: 20, cancel: 20, look: 20}
detector: {classes: {"41": coke}, new_things: false, min_score: 0.4, max_shift: 0.1, range: 1.5}
poses:
  user: {frame: map, position: [1, 0]}
  table: {frame: map, position: [2, 0], yaw: 1.57}
  counter: {frame: map, position: [3, 0, 0], orientation: [0, 0, 0, 1]}
  fridge: {frame: map, position: [4, 0]}
  microwave: {frame: map, position: [5, 0]}
  lamp: {frame: map, position: [6, 0]}
skills:
  navigate: {timeouts: {silence: 30}}
  open:
    service: fridge/set_door
    type: std_srvs/srv/SetBool
    goal: {data: true}
    result:
      - {when: {success: false}, fail: locked, message: $message}
  switch_on:
    publish: switch
    type: std_msgs/msg/String
    qos: {reliability: reliable, durability: transient_local, depth: 1}
    goal: {data: $device}
topics:
  door:
    topic: fridge/is_open
    type: std_msgs/msg/Bool
    stale_after: 2
    reports:
      - values: {open(fridge): $data}
