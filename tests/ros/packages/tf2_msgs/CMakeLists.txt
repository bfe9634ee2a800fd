cmake_minimum_required(VERSION 3.19)
project(tf2_msgs)
include(../stand_in.cmake)
# With it goes a stand-in for tf2_ros.
execute_process(COMMAND ${Python3_EXECUTABLE} -c "import site; print(site.getsitepackages()[0])"
  OUTPUT_VARIABLE site OUTPUT_STRIP_TRAILING_WHITESPACE)
install(FILES tf2_ros.py DESTINATION ${site})
