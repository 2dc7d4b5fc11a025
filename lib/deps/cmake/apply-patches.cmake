# A patch step for FetchContent and ExternalProject that is safe to run again. It needs git or patch.
#
#   cmake -DSTATE=FOLDER -P apply-patches.cmake [PATCH FINGERPRINT]...
#
# It works in the current folder, and keeps a copy of what it applied under STATE, so that it can
# take that out when the patches change. A FINGERPRINT is any word that changes with its patch:
# CMake runs a step again when its command line differs.
cmake_minimum_required(VERSION 3.10)

set(sources "${CMAKE_CURRENT_SOURCE_DIR}")
string(SHA1 key "${sources}")
set(state "${STATE}/patches-${key}")
if(IS_DIRECTORY "${sources}/.git")
  # There the copy goes away with the clone that it is about.
  set(state "${sources}/.git/applied-patches")
endif()

find_program(GIT git)
find_program(PATCH NAMES gpatch patch)
if(GIT)
  # Inside another repository, `git apply` skips every file and reports success.
  if(NOT EXISTS "${sources}/.git")
    set(ENV{GIT_DIR} "${state}/no-repository")
    set(GIT "${GIT}" -c core.autocrlf=false)
  endif()
  set(apply ${GIT} apply --whitespace=nowarn)
  set(check --check)
elseif(PATCH)
  set(apply "${PATCH}" -p1 --force --fuzz=0 --binary --no-backup-if-mismatch)
  set(check --dry-run)
else()
  message(FATAL_ERROR "Patching ${sources} needs git or patch")
endif()

# Applies a patch if all of it fits, and sets `fits` and `complaint`.
function(try_patch patch)
  execute_process(COMMAND ${apply} ${check} ${ARGN} INPUT_FILE "${patch}"
                  RESULT_VARIABLE failed OUTPUT_VARIABLE said ERROR_VARIABLE said)
  if(NOT failed)
    execute_process(COMMAND ${apply} ${ARGN} INPUT_FILE "${patch}"
                    RESULT_VARIABLE failed OUTPUT_VARIABLE said ERROR_VARIABLE said)
  endif()
  string(COMPARE EQUAL "${failed}" 0 fits)
  set(fits ${fits} PARENT_SCOPE)
  set(complaint "${said}" PARENT_SCOPE)
endfunction()

# A digest of the files that some patches name, as they are now.
function(digest_files result)
  set(all "")
  foreach(patch IN LISTS ARGN)
    file(STRINGS "${patch}" lines ENCODING UTF-8 REGEX "^(--- a/|[+][+][+] b/|rename to )")
    foreach(line IN LISTS lines)
      string(REGEX REPLACE "^(... ./|rename to )([^\t]*).*" "${sources}/\\2" file "${line}")
      if(EXISTS "${file}" AND NOT IS_DIRECTORY "${file}")
        file(SHA256 "${file}" digest)
        string(APPEND all "${line} ${digest}")
      endif()
    endforeach()
  endforeach()
  string(SHA256 all "${all}")
  set(${result} ${all} PARENT_SCOPE)
endfunction()

set(patches "")
set(wanted "")
set(index 0)
while(NOT CMAKE_ARGV${index} STREQUAL "-P")
  math(EXPR index "${index} + 1")
endwhile()
math(EXPR first "${index} + 2")
foreach(index RANGE ${first} ${CMAKE_ARGC} 2)
  if(index LESS CMAKE_ARGC)
    list(APPEND patches "${CMAKE_ARGV${index}}")
    file(SHA256 "${CMAKE_ARGV${index}}" digest)
    string(SHA256 wanted "${wanted}${digest}")
  endif()
endforeach()

# Unless CMake has unpacked the sources afresh, they still have the patches of the last run.
set(applied "")
if(EXISTS "${state}/last.cmake")
  include("${state}/last.cmake")
  string(REGEX REPLACE "([0-9]+)" "${state}/\\1.patch" applied "${last_numbers}")
  digest_files(now ${applied})
  if(now STREQUAL last_before AND NOT now STREQUAL last_after)
    set(applied "")
  elseif(now STREQUAL last_after AND NOT now STREQUAL last_before AND wanted STREQUAL last_wanted)
    return()
  endif()
  list(REVERSE applied)
endif()
foreach(patch IN LISTS applied)
  try_patch("${patch}" -R)
endforeach()
file(REMOVE_RECURSE "${state}")

digest_files(before ${patches})
set(numbers "")
foreach(patch IN LISTS patches)
  try_patch("${patch}")
  if(NOT fits)
    # Sources that outlive the build folder have it already.
    execute_process(COMMAND ${apply} ${check} -R INPUT_FILE "${patch}"
                    RESULT_VARIABLE absent OUTPUT_QUIET ERROR_QUIET)
    if(absent)
      message(FATAL_ERROR "${patch} does not fit ${sources}:\n${complaint}")
    endif()
  endif()
  list(LENGTH numbers number)
  list(APPEND numbers ${number})
  configure_file("${patch}" "${state}/${number}.patch" COPYONLY)
endforeach()
digest_files(after ${patches})
file(WRITE "${state}/last.cmake" "set(last_numbers ${numbers})\nset(last_wanted ${wanted})\n"
                                 "set(last_before ${before})\nset(last_after ${after})\n")
