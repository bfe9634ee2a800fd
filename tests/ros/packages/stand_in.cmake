# The standard packages that have no wheel. A ROS installation has the real ones.
list(APPEND uses builtin_interfaces geometry_msgs std_msgs)
foreach(package ament_cmake rosidl_default_generators ${uses})
  find_package(${package} REQUIRED)
endforeach()
file(GLOB interfaces RELATIVE ${PROJECT_SOURCE_DIR} action/* msg/*)
rosidl_generate_interfaces(${PROJECT_NAME} ${interfaces} DEPENDENCIES ${uses})
ament_package()
