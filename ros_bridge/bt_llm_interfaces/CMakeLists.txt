cmake_minimum_required(VERSION 3.16)
project(bt_llm_interfaces)

find_package(ament_cmake REQUIRED)
find_package(builtin_interfaces REQUIRED)
find_package(geometry_msgs REQUIRED)
find_package(rosidl_default_generators REQUIRED)

rosidl_generate_interfaces(${PROJECT_NAME}
  action/ExecuteTask.action
  action/Pick.action
  action/Place.action
  action/Skill.action
  msg/Event.msg
  msg/Facts.msg
  msg/Task.msg
  srv/Affordances.srv
  srv/Approve.srv
  srv/CancelTask.srv
  srv/ListTasks.srv
  srv/Recap.srv
  DEPENDENCIES builtin_interfaces geometry_msgs
)

ament_export_dependencies(rosidl_default_runtime)
ament_package()
