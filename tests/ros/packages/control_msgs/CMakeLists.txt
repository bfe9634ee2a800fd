cmake_minimum_required(VERSION 3.19)
project(control_msgs)
set(uses sensor_msgs)
include(../stand_in.cmake)
