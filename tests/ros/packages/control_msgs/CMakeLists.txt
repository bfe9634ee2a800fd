cmake_minimum_required(VERSION 3.19)
project(control_msgs)
include(../stand_in.cmake)
