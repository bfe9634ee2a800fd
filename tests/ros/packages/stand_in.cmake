# The standard packages that have no wheel. A ROS installation has the real ones.
foreach(package ament_cmake builtin_interfaces geometry_msgs rosidl_default_generators std_msgs)
  find_package(${package} REQUIRED)
endforeach()
file(GLOB interfaces RELATIVE ${PROJECT_SOURCE_DIR} action/* msg/*)
rosidl_generate_interfaces(${PROJECT_NAME} ${interfaces}
  DEPENDENCIES builtin_interfaces geometry_msgs std_msgs)
ament_package()
