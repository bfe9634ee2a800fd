# A button that sends one message for each press. The world needs a thing named `button`.
version: 1
topics:
  button:
    topic: button
    type: std_msgs/msg/Empty
    reports:
      - facts: [pressed(button), not pressed(button)]
