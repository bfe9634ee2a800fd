<?xml version="1.0"?>
<package format="3">
  <name>tf2_msgs</name>
  <version>0.0.0</version>
  <description>A stand-in with the fields that bt-llm uses</description>
  <maintainer email="bt-llm@example.invalid">The bt-llm project</maintainer>
  <license>Apache-2.0</license>
  <member_of_group>rosidl_interface_packages</member_of_group>
</package>
