cmake_minimum_required(VERSION 3.20...3.25)
project(greeter C)

include(FetchContent)
FetchContent_Declare(shout
  URL ${CMAKE_CURRENT_SOURCE_DIR}/third_party/shout-1.0.tar.gz
  URL_HASH SHA256=15c3e9972293ff80463b40c0af8d1e8f135f98933347d7e44fc817ccb1f13ef1)
FetchContent_MakeAvailable(shout)

add_executable(greeter greeter.c)
target_compile_definitions(greeter PRIVATE GREETER_LOUD)
target_link_libraries(greeter PRIVATE shout)
