# battery(), in percent. BatteryState gives a fraction, or NaN if it is not measured.
version: 1
topics:
  battery:
    topic: battery_state
    type: sensor_msgs/msg/BatteryState
    stale_after: 30
    reports:
      - values: {battery(): {field: $percentage, scale: 100}}
