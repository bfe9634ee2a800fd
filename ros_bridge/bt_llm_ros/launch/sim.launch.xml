<launch>
  <arg name="world" default="kitchen" description="A shipped world's name, or a file"/>
  <arg name="namespace" default="/"/>

  <node pkg="bt_llm_ros" exec="bt-llm" namespace="$(var namespace)" output="screen"
        args="ros-sim --world $(var world)"/>
  <node pkg="bt_llm_ros" exec="bt-llm" namespace="$(var namespace)" output="screen"
        args="ros-serve --no-state --world $(var world)"/>
</launch>
