cmake_minimum_required(VERSION 3.19)
project(nav2_msgs)
include(../stand_in.cmake)
