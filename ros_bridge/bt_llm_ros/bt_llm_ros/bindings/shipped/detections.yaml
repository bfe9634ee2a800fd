# A detector that publishes all the time. It keeps the poses fresh, and `detect` takes its next
# message for what is at the place where the robot stands.
version: 1
skills:
  detect:
    listen: detections
    type: vision_msgs/msg/Detection3DArray
    result:
      - detections: {fact: "at(thing, place)"}
topics:
  detections:
    topic: detections
    type: vision_msgs/msg/Detection3DArray
    stale_after: 2
    reports:
      - detections: {new_things: false}
