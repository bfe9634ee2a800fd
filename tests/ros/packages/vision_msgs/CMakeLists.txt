cmake_minimum_required(VERSION 3.19)
project(vision_msgs)
include(../stand_in.cmake)
