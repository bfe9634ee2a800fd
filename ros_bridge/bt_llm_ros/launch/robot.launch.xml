<launch>
  <arg name="world" description="A world file"/>
  <arg name="bindings" description="A bindings file"/>
  <arg name="namespace" default="/"/>
  <arg name="use_sim_time" default="false"/>

  <!-- The robot has 10 s to confirm a stop, so the node is not killed sooner. -->
  <let name="sigterm_timeout" value="15"/>
  <node pkg="bt_llm_ros" exec="bt-llm" namespace="$(var namespace)" output="screen"
        args="ros-serve --world $(var world) --bindings $(var bindings)">
    <param name="use_sim_time" value="$(var use_sim_time)"/>
  </node>
</launch>
