cmake_minimum_required(VERSION 3.19)
project(moveit_msgs)
set(uses shape_msgs)
include(../stand_in.cmake)
