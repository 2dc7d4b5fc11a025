cmake_minimum_required(VERSION 3.21)
project(vendorctl VERSION 0.1.0 LANGUAGES C)

include(GNUInstallDirs)

set(VENDORCTL_SANITIZE "" CACHE STRING "Value for -fsanitize=, such as address,undefined")
option(VENDORCTL_WERROR "Treat warnings as errors" OFF)
option(VENDORCTL_FUZZ "Build the libFuzzer targets (needs clang)" OFF)
option(BUILD_TESTING "Build the unit tests" OFF)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
set(CMAKE_C_STANDARD 11)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

add_compile_definitions(_GNU_SOURCE _FILE_OFFSET_BITS=64)
add_compile_options(-Wall -Wextra -Wshadow -Wstrict-prototypes -Wmissing-prototypes -Wvla
                    -Wformat-security $<$<BOOL:${VENDORCTL_WERROR}>:-Werror>)
if(VENDORCTL_SANITIZE)
  add_compile_options(-fsanitize=${VENDORCTL_SANITIZE} -fno-sanitize-recover=all
                      -fno-omit-frame-pointer $<$<BOOL:${VENDORCTL_FUZZ}>:-fsanitize=fuzzer-no-link>)
  add_link_options(-fsanitize=${VENDORCTL_SANITIZE})
endif()

find_package(Threads REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(LIBS REQUIRED IMPORTED_TARGET glib-2.0>=2.74 jansson libcrypto yaml-0.1 zlib
                  liblzma>=5.4)
pkg_check_modules(ISAL IMPORTED_TARGET libisal)

file(GLOB_RECURSE library_sources CONFIGURE_DEPENDS lib/*.c)
add_library(vc STATIC ${library_sources})
target_include_directories(vc PUBLIC lib)
target_compile_definitions(vc PUBLIC VC_VERSION="${PROJECT_VERSION}")
target_link_libraries(vc PUBLIC PkgConfig::LIBS Threads::Threads m)
include(cmake/LazyLibrary.cmake)
vendorctl_load_lazily(vc ARCHIVE libarchive>=3.5)
vendorctl_load_lazily(vc CURL libcurl>=7.87)
vendorctl_load_lazily(vc GIT2 libgit2>=1.5.1)
vendorctl_load_lazily(vc MHD libmicrohttpd>=0.9.75)
target_compile_definitions(vc PRIVATE VC_MARK_FORMAT="${ISAL_VERSION} ${CMAKE_SYSTEM_PROCESSOR}")
if(ISAL_FOUND)
  target_compile_definitions(vc PRIVATE VC_HAVE_ISAL)
  target_link_libraries(vc PUBLIC PkgConfig::ISAL)
endif()

# The CMake, Starlark and shell files under lib/ are compiled in, as FILE.inc.
file(GLOB_RECURSE scripts CONFIGURE_DEPENDS lib/*.cmake lib/*.bzl lib/*.sh)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${scripts})
foreach(script IN LISTS scripts)
  get_filename_component(name ${script} NAME)
  file(READ ${script} bytes HEX)
  string(REGEX REPLACE "(..)" "0x\\1," bytes "${bytes}")
  file(CONFIGURE OUTPUT generated/${name}.inc CONTENT "${bytes}0\n")
endforeach()
target_include_directories(vc PRIVATE ${PROJECT_BINARY_DIR}/generated)

# Each file in cmd/commands is one row of the command table.
file(GLOB command_sources CONFIGURE_DEPENDS cmd/commands/*.c)
set(rows "")
foreach(source IN LISTS command_sources)
  get_filename_component(name ${source} NAME_WE)
  string(MAKE_C_IDENTIFIER ${name} name)
  string(APPEND rows "ROW (${name})\n")
endforeach()
file(CONFIGURE OUTPUT generated/commands.inc CONTENT "${rows}")

file(GLOB program_sources CONFIGURE_DEPENDS cmd/*.c)
add_executable(vendorctl ${program_sources} ${command_sources})
target_include_directories(vendorctl PRIVATE cmd ${PROJECT_BINARY_DIR}/generated)
target_link_libraries(vendorctl PRIVATE vc)

include(cmake/Install.cmake)
add_subdirectory(tests)
