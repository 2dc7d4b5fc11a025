# How it works: file(DOWNLOAD) is wrapped so that it looks URLs up in the list below, and `cmake` and
# `git` are replaced by scripts that carry the same settings into child processes and build steps.
# Declarations are left alone, so their hashes are checked and their patch steps run.
# Under `vendorctl mirror record` or `serve` the list is empty, and the environment names a server.
if(CMAKE_VERSION VERSION_LESS 3.18)
  message(FATAL_ERROR "Using a vendorctl mirror needs CMake 3.18 or later")
endif()
cmake_policy(PUSH)
cmake_policy(VERSION 3.18)

function(_vendorctl_file url place)
  set_property(GLOBAL PROPERTY "vendorctl ${url}" "${place}")
endfunction()

# A local archive is never downloaded, so its path is changed where ExternalProject keeps it.
function(_vendorctl_local url place)
  set_property(GLOBAL PROPERTY "vendorctl local ${url}" "${place}")
  # Only one watch: after the first has changed the value, CMake hands a second one freed memory.
  get_property(watched GLOBAL PROPERTY vendorctl_watched)
  if(NOT watched)
    set_property(GLOBAL PROPERTY vendorctl_watched TRUE)
    variable_watch(_EP_URL _vendorctl_move_local)
  endif()
endfunction()

function(_vendorctl_move_local variable access url)
  get_property(place GLOBAL PROPERTY "vendorctl local ${url}")
  if(place AND access STREQUAL "READ_ACCESS")
    set(_EP_URL "${place}" PARENT_SCOPE)
  endif()
endfunction()

function(_vendorctl_git url place)
  foreach(name url place)
    string(REGEX REPLACE "([\\\"])" "\\\\\\1" ${name} "${${name}}")
  endforeach()
  set_property(GLOBAL APPEND_STRING PROPERTY vendorctl_git
               "[url \"${place}\"]\ninsteadOf = \"${url}\"\n[safe]\ndirectory = \"${place}\"\n")
endfunction()

function(_vendorctl_write_program path text)
  foreach(name tools real_cmake real_git)
    string(REPLACE "'" "'\\''" quoted "${${name}}")
    string(REPLACE "%${name}%" "'${quoted}'" text "${text}")
  endforeach()
  file(WRITE "${tools}/new/${path}" "#!/bin/sh\n${text}")
  file(REMOVE "${tools}/bin/${path}")
  file(COPY "${tools}/new/${path}" DESTINATION "${tools}/bin"
       FILE_PERMISSIONS OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)
endfunction()

function(_vendorctl_install_git tools)
  find_program(VENDORCTL_MIRROR_GIT git)
  set(real_git "${VENDORCTL_MIRROR_GIT}")
  get_property(settings GLOBAL PROPERTY vendorctl_git)
  if(NOT real_git OR NOT settings)
    return()
  endif()
  file(WRITE "${tools}/mirror.gitconfig" "${settings}[protocol \"file\"]\nallow = always\n")
  # Only a global file can vouch for a mirror that another user owns.
  set(own "~/.config/git/config\npath = ~/.gitconfig")
  if(DEFINED ENV{GIT_CONFIG_GLOBAL})
    set(own "\"$ENV{GIT_CONFIG_GLOBAL}\"")
  endif()
  file(WRITE "${tools}/global.gitconfig" "[include]\npath = ${own}\npath = mirror.gitconfig\n")
  _vendorctl_write_program(git [[
# A web server gives no shallow clones.
skip=
for word do
  shift
  case $skip$word in
    --depth) skip=1 ;;
    --depth=* | --shallow-submodules) ;;
    *) [ "$skip" ] || set -- "$@" "$word"; skip= ;;
  esac
done
GIT_CONFIG_GLOBAL=%tools%/global.gitconfig exec %real_git% -c include.path=%tools%/mirror.gitconfig "$@"
]])
  set(GIT_EXECUTABLE "${tools}/bin/git" CACHE FILEPATH "Git command line client" FORCE)
endfunction()

# Copies this file and the two scripts into the build folder.
function(_vendorctl_install tools)
  configure_file("${CMAKE_CURRENT_LIST_FILE}" "${tools}/hook.cmake" COPYONLY)
  set(real_cmake "${CMAKE_COMMAND}")
  _vendorctl_write_program(cmake [[
case $PATH in %tools%/bin:*) ;; *) PATH=%tools%/bin:$PATH ;; esac
case $1 in -E | -N | --build | --install | --workflow | --version | --help*) exec %real_cmake% "$@" ;; esac
# A script is run through the hook, which takes its place so that the other arguments keep theirs.
unset VENDORCTL_SCRIPT
last=
for word do
  shift
  if [ "$last" = -P ] && [ -z "$VENDORCTL_SCRIPT" ]; then
    export VENDORCTL_SCRIPT="$word"
    word=%tools%/hook.cmake
  fi
  last=$word
  set -- "$@" "$word"
done
[ "$VENDORCTL_SCRIPT" ] || set -- "$@" -C %tools%/hook.cmake
exec %real_cmake% "$@"
]])
  _vendorctl_install_git("${tools}")
  # For a project that fetches before it calls project().
  file(WRITE "${tools}/modules/FetchContent.cmake" [[
if(NOT COMMAND _file)
  include("${CMAKE_CURRENT_LIST_DIR}/../hook.cmake")
endif()
include("${CMAKE_ROOT}/Modules/FetchContent.cmake")
]])
  list(APPEND CMAKE_MODULE_PATH "${tools}/modules")
  list(REMOVE_DUPLICATES CMAKE_MODULE_PATH)
  set(CMAKE_MODULE_PATH "${CMAKE_MODULE_PATH}" CACHE STRING "Where include() looks" FORCE)
  file(REMOVE_RECURSE "${tools}/new")
endfunction()

# Sets the caller's ARGV1. file(DOWNLOAD) asks for nothing if the file is there with its hash.
function(_vendorctl_ask_server url count target)
  set_property(GLOBAL PROPERTY vendorctl_asked TRUE)
  if(NOT url MATCHES "^(https?|ftp)://")
    return()
  endif()
  set(ARGV1 "$ENV{VENDORCTL_SERVER}${url}" PARENT_SCOPE)
  if(DEFINED ENV{VENDORCTL_RECORDING} AND count GREATER 2)
    get_filename_component(target "${target}" ABSOLUTE BASE_DIR "${CMAKE_CURRENT_BINARY_DIR}")
    if(EXISTS "${target}")
      _vendorctl_record("${url}")
    endif()
  endif()
endfunction()

function(_vendorctl_record url)
  string(MD5 name "${url}")
  _file(DOWNLOAD "$ENV{VENDORCTL_SERVER}${url}" "$ENV{VENDORCTL_RECORDING}/${name}" STATUS status)
  _file(REMOVE "$ENV{VENDORCTL_RECORDING}/${name}")
  list(GET status 0 status)
  set(_vendorctl_status "${status}" PARENT_SCOPE)
endfunction()

# Nor does ExternalProject's script, if a folder of downloads has the file.
function(_vendorctl_record_spared script)
  get_property(asked GLOBAL PROPERTY vendorctl_asked)
  if(asked OR NOT DEFINED ENV{VENDORCTL_RECORDING} OR NOT script MATCHES "/download-[^/]*[.]cmake$")
    return()
  endif()
  _file(STRINGS "${script}" lines REGEX "foreach[(]url ")
  string(REGEX MATCHALL "(https?|ftp)://[^] \");]+" urls "${lines}")
  foreach(url IN LISTS urls)
    _vendorctl_record("${url}")
    if(_vendorctl_status EQUAL 0)
      return()
    endif()
  endforeach()
  if(urls)
    message(FATAL_ERROR "vendorctl cannot record what ${script} downloads")
  endif()
endfunction()

# What was downloaded before the recording would not be asked for again.
function(_vendorctl_check_new tools)
  set(mark "")
  if(EXISTS "${tools}/recording")
    file(STRINGS "${tools}/recording" mark)
  endif()
  if(NOT DEFINED ENV{VENDORCTL_RECORDING} OR mark STREQUAL "$ENV{VENDORCTL_RECORDING}")
    return()
  endif()
  file(GLOB used "${CMAKE_BINARY_DIR}/CMakeCache.txt" "${CMAKE_BINARY_DIR}/_deps/*"
       "${CMAKE_BINARY_DIR}/*-prefix")
  if(FETCHCONTENT_BASE_DIR AND NOT used)
    file(GLOB used "${FETCHCONTENT_BASE_DIR}/*-subbuild" "${FETCHCONTENT_BASE_DIR}/*-src")
  endif()
  if(used)
    list(GET used 0 first)
    message(FATAL_ERROR "vendorctl can only record in a new build folder, but there is ${first}")
  endif()
  file(WRITE "${tools}/recording" "$ENV{VENDORCTL_RECORDING}\n")
endfunction()

function(_vendorctl_say_unserved url)
  get_property(needs_server GLOBAL PROPERTY vendorctl_needs_server)
  if(needs_server)
    message(STATUS "Outside `vendorctl mirror serve`, no mirror is asked for ${url}")
  else()
    message(STATUS "Not in the mirror: ${url}")
  endif()
endfunction()

# Arguments are passed on by number, because a list would lose the empty ones and split others.
function(_vendorctl_wrap_file)
  function(file)
    set(_vendorctl_place "")
    if(ARGV0 STREQUAL "DOWNLOAD")
      string(REGEX REPLACE "://[^/]*@" "://" _vendorctl_url "${ARGV1}")
      get_property(_vendorctl_place GLOBAL PROPERTY "vendorctl ${_vendorctl_url}")
      if(_vendorctl_place)
        set(ARGV1 "${_vendorctl_place}")
      elseif(DEFINED ENV{VENDORCTL_SERVER})
        _vendorctl_ask_server("${ARGV1}" "${ARGC}" "${ARGV2}")
      else()
        _vendorctl_say_unserved("${_vendorctl_url}")
      endif()
    elseif(ARGV0 STREQUAL "MAKE_DIRECTORY" AND TARGET "${name}")
      # See _vendorctl_local. Before CMake 3.30, this is ExternalProject_Add making its folders.
      get_property(_vendorctl_url TARGET ${name} PROPERTY _EP_URL)
      get_property(_vendorctl_url GLOBAL PROPERTY "vendorctl local ${_vendorctl_url}")
      if(_vendorctl_url)
        set_property(TARGET ${name} PROPERTY _EP_URL "${_vendorctl_url}")
      endif()
    endif()

    set(_vendorctl_call "")
    set(_vendorctl_names "")
    set(_vendorctl_skip 0)
    math(EXPR _vendorctl_last "${ARGC} - 1")
    foreach(_vendorctl_i RANGE ${_vendorctl_last})
      set(_vendorctl_word "${ARGV${_vendorctl_i}}")
      # The origin's credentials are not for the mirror.
      if(_vendorctl_skip OR (_vendorctl_place AND (_vendorctl_word STREQUAL "USERPWD" OR
                                                   _vendorctl_word STREQUAL "HTTPHEADER")))
        math(EXPR _vendorctl_skip "1 - ${_vendorctl_skip}")
        continue()
      endif()
      string(APPEND _vendorctl_call " \"\${ARGV${_vendorctl_i}}\"")
      # Any plain word may name a result.
      if(_vendorctl_word MATCHES "^[-A-Za-z0-9_.+:/]+$")
        list(APPEND _vendorctl_names "${_vendorctl_word}")
      endif()
    endforeach()
    if(ARGV0 STREQUAL "STRINGS" OR ARGV0 STREQUAL "REAL_PATH")
      foreach(_vendorctl_i CMP0152 CMP0159)
        if(POLICY ${_vendorctl_i})
          cmake_policy(GET ${_vendorctl_i} _vendorctl_word PARENT_SCOPE)
          if(_vendorctl_word STREQUAL "NEW")
            cmake_policy(SET ${_vendorctl_i} NEW)
          endif()
        endif()
      endforeach()
      foreach(_vendorctl_i COUNT 0 1 2 3 4 5 6 7 8 9)
        list(APPEND _vendorctl_names CMAKE_MATCH_${_vendorctl_i})
      endforeach()
    endif()

    foreach(_vendorctl_word IN LISTS _vendorctl_names)
      if(DEFINED ${_vendorctl_word})
        set(_vendorctl_old_${_vendorctl_word} "=${${_vendorctl_word}}")
      endif()
    endforeach()
    cmake_language(EVAL CODE "_file(${_vendorctl_call})")
    foreach(_vendorctl_word IN LISTS _vendorctl_names)
      if(DEFINED ${_vendorctl_word} AND
         NOT "${_vendorctl_old_${_vendorctl_word}}" STREQUAL "=${${_vendorctl_word}}")
        set(${_vendorctl_word} "${${_vendorctl_word}}" PARENT_SCOPE)
      endif()
    endforeach()
  endfunction()
endfunction()

set(_vendorctl_tools "${CMAKE_CURRENT_LIST_DIR}")
if(NOT COMMAND _file)
  _vendorctl_list()
endif()
if(NOT CMAKE_CURRENT_LIST_FILE MATCHES "/vendorctl-mirror/hook[.]cmake$")
  set(_vendorctl_tools "${CMAKE_BINARY_DIR}/CMakeFiles/vendorctl-mirror")
  _vendorctl_check_new("${_vendorctl_tools}")
  _vendorctl_install("${_vendorctl_tools}")
endif()
if(DEFINED ENV{VENDORCTL_RECORDING} AND CPM_SOURCE_CACHE)
  set(CPM_SOURCE_CACHE "${CMAKE_BINARY_DIR}/CMakeFiles/vendorctl-cpm" CACHE PATH "" FORCE)
endif()
if(NOT COMMAND _file)
  _vendorctl_wrap_file()
endif()
string(FIND "$ENV{PATH}" "${_vendorctl_tools}/bin:" _vendorctl_found)
if(_vendorctl_found LESS 0)
  set(ENV{PATH} "${_vendorctl_tools}/bin:$ENV{PATH}")
endif()
set(CMAKE_COMMAND "${_vendorctl_tools}/bin/cmake")
cmake_policy(POP)

if(DEFINED ENV{VENDORCTL_SCRIPT} AND CMAKE_SCRIPT_MODE_FILE)
  get_filename_component(CMAKE_SCRIPT_MODE_FILE "$ENV{VENDORCTL_SCRIPT}" ABSOLUTE)
  unset(ENV{VENDORCTL_SCRIPT})
  include("${CMAKE_SCRIPT_MODE_FILE}" NO_POLICY_SCOPE)
  _vendorctl_record_spared("${CMAKE_SCRIPT_MODE_FILE}")
elseif(NOT CMAKE_PROJECT_INCLUDE_BEFORE STREQUAL "${_vendorctl_tools}/hook.cmake" OR
       NOT CMAKE_CURRENT_LIST_DIR STREQUAL _vendorctl_tools)
  # Read by -C. Commands do not outlast that, so project() has to read it again.
  if(NOT CMAKE_PROJECT_INCLUDE_BEFORE MATCHES "/vendorctl-mirror/hook[.]cmake$")
    set(VENDORCTL_MIRROR_CHAINED "${CMAKE_PROJECT_INCLUDE_BEFORE}" CACHE INTERNAL "")
  endif()
  set(CMAKE_PROJECT_INCLUDE_BEFORE "${_vendorctl_tools}/hook.cmake" CACHE FILEPATH "" FORCE)
  set(CMAKE_COMMAND "${CMAKE_COMMAND}" CACHE INTERNAL "")
elseif(VENDORCTL_MIRROR_CHAINED AND CMAKE_PARENT_LIST_FILE MATCHES "CMakeLists[.]txt$")
  include("${VENDORCTL_MIRROR_CHAINED}")
endif()
