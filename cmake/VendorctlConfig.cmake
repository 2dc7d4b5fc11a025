# find_package(Vendorctl) gives VENDORCTL_EXECUTABLE and
#
#   vendorctl_apply([RECIPE] <path or name> [OUTPUT <folder>] [ONLY <source>...]
#                   [SET <key>=<value>...] [OFFLINE] [ARGS <more flags>...])
#
# which runs `vendorctl apply` now, and again whenever the recipe or one of its files changes. It sets
# <source>_SOURCE_DIR for each source. Relative paths and the default OUTPUT are the current source
# folder's, and the default recipe is vendor.yaml.

if(CMAKE_VERSION VERSION_LESS 3.19)
  set(Vendorctl_FOUND FALSE)
  set(Vendorctl_NOT_FOUND_MESSAGE "Vendorctl needs CMake 3.19 or later")
  return()
endif()

find_program(VENDORCTL_EXECUTABLE vendorctl NO_CMAKE_FIND_ROOT_PATH NO_DEFAULT_PATH
             PATHS "${CMAKE_CURRENT_LIST_DIR}/../../../bin")
find_program(VENDORCTL_EXECUTABLE vendorctl NO_CMAKE_FIND_ROOT_PATH)
mark_as_advanced(VENDORCTL_EXECUTABLE)
if(NOT VENDORCTL_EXECUTABLE)
  set(Vendorctl_FOUND FALSE)
  set(Vendorctl_NOT_FOUND_MESSAGE "The vendorctl program was not found; set VENDORCTL_EXECUTABLE")
  return()
endif()

cmake_policy(PUSH)
cmake_policy(VERSION 3.19)

function(vendorctl_apply)
  cmake_parse_arguments(PARSE_ARGV 0 arg OFFLINE "RECIPE;OUTPUT" "ONLY;SET;ARGS")
  set(recipe ${arg_RECIPE} ${arg_UNPARSED_ARGUMENTS})
  list(LENGTH recipe count)
  if(count GREATER 1)
    message(FATAL_ERROR "vendorctl_apply takes one recipe, but got: ${recipe}")
  endif()
  list(TRANSFORM arg_ONLY PREPEND --only=)
  list(TRANSFORM arg_SET PREPEND --set=)
  if(arg_OFFLINE OR FETCHCONTENT_FULLY_DISCONNECTED)
    list(APPEND arg_ARGS --offline)
  endif()
  get_filename_component(output "${arg_OUTPUT}" ABSOLUTE)

  execute_process(COMMAND "${VENDORCTL_EXECUTABLE}" apply ${recipe} -o "${output}" --format json
                          ${arg_ONLY} ${arg_SET} ${arg_ARGS}
                  WORKING_DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}"
                  RESULT_VARIABLE failed OUTPUT_VARIABLE report)
  if(failed)
    message(FATAL_ERROR "vendorctl apply failed (${failed}); its message is above")
  endif()

  string(JSON count LENGTH "${report}" inputs)
  foreach(index RANGE ${count})
    if(index LESS count)
      string(JSON input GET "${report}" inputs ${index})
      set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${input}")
    endif()
  endforeach()
  string(JSON count LENGTH "${report}" sources)
  foreach(index RANGE ${count})
    if(index LESS count)
      string(JSON name GET "${report}" sources ${index} name)
      string(JSON path GET "${report}" sources ${index} path)
      string(JSON action GET "${report}" sources ${index} action)
      get_filename_component(path "${path}" ABSOLUTE)
      message(STATUS "vendorctl: ${name}: ${action}")
      set(${name}_SOURCE_DIR "${path}" PARENT_SCOPE)
      # A tree that was deleted is made again.
      set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${path}/.vendorctl")
    endif()
  endforeach()
endfunction()

cmake_policy(POP)
