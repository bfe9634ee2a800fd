<?xml version="1.0"?>
<package format="3">
  <name>bt_llm_interfaces</name>
  <version>0.1.0</version>
  <description>Tasks, skills and events of bt-llm</description>
  <maintainer email="bt-llm@example.invalid">The bt-llm project</maintainer>
  <license>Apache-2.0</license>

  <buildtool_depend>ament_cmake</buildtool_depend>
  <buildtool_depend>rosidl_default_generators</buildtool_depend>
  <depend>action_msgs</depend>
  <depend>builtin_interfaces</depend>
  <depend>geometry_msgs</depend>
  <exec_depend>rosidl_default_runtime</exec_depend>
  <member_of_group>rosidl_interface_packages</member_of_group>

  <export>
    <build_type>ament_cmake</build_type>
  </export>
</package>
