cmake_minimum_required(VERSION 3.20...3.25)
project(greeter C)

include(FetchContent)
FetchContent_Declare(shout
  URL ${CMAKE_CURRENT_SOURCE_DIR}/third_party/shout-1.0.tar.gz
  URL_HASH SHA256=ecfefbec7359911877d63bc7297a835068932d301b63caeb1a1d6e95f1b91164)
FetchContent_MakeAvailable(shout)

add_executable(greeter greeter.c)
target_compile_definitions(greeter PRIVATE GREETER_LOUD)
target_link_libraries(greeter PRIVATE shout)
