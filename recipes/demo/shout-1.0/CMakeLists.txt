cmake_minimum_required(VERSION 3.20)
project(shout C)

add_library(shout STATIC shout.c)
target_include_directories(shout PUBLIC .)
