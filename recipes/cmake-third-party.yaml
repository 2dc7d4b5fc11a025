format: 1
description: A CMake project's third_party folder with fmt, cJSON and zlib, for add_subdirectory

sources:
  fmt:
    version: 10.2.1
    archive: https://github.com/fmtlib/fmt/archive/refs/tags/${version}.tar.gz
    sha256: 1250e4cc58bf06ee631567523f48848dc4596133e163f02615c97f78bab6c811
    into: third_party/fmt
    license: MIT
    exclude: [doc/**, test/**]

  cjson:
    version: 1.7.18
    archive: https://github.com/DaveGamble/cJSON/archive/refs/tags/v${version}.tar.gz
    sha256: 3aa806844a03442c00769b83e99970be70fbef03735ff898f4811dd03b9f5ee5
    into: third_party/cjson
    license: MIT
    steps:
      - cmake: CMakeLists.txt
        name: cmake-4
        why: CMake 4 refuses a minimum version below 3.5
        call: [cmake_minimum_required]
        set: {VERSION: "3.10"}
      - replace: CMakeLists.txt
        name: keep-library-type
        why: The option would make the whole project's libraries shared
        old: option(BUILD_SHARED_LIBS "Build shared libraries" ON)
        new: option(BUILD_SHARED_LIBS "Build shared libraries" OFF)
      - append: CMakeLists.txt
        name: export-header-folder
        why: Linking to cjson should be enough to find cJSON.h
        text: target_include_directories(cjson INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}>)

  zlib:
    version: 1.3.1
    archive: https://github.com/madler/zlib/archive/refs/tags/v${version}.tar.gz
    sha256: 17e88863f3600672ab49182f217281b6fc4d3c762bde361935e436a95214d05c
    into: third_party/zlib
    license: Zlib
    exclude: [contrib/**, doc/**, examples/**]
    steps:
      - delete: [zconf.h]
        why: Configuring renames this file in the source folder, which would count as an edit
