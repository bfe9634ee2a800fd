# A button that says whether it is down. The world needs a thing named `button`.
version: 1
topics:
  button:
    topic: button
    type: std_msgs/msg/Bool
    reports:
      - values: {pressed(button): $data}
