# Run at installation: copies all that `program` and the `opened` libraries need into `folder`,
# except the C library, which must be the machine's own.
if(POLICY CMP0207)
  cmake_policy(SET CMP0207 NEW)
endif()
file(GET_RUNTIME_DEPENDENCIES EXECUTABLES "${program}" LIBRARIES ${opened}
     PRE_EXCLUDE_REGEXES "^ld-linux" "^lib(c|dl|m|pthread|resolv|rt|util)\\.so"
     RESOLVED_DEPENDENCIES_VAR needed CONFLICTING_DEPENDENCIES_PREFIX twice)
# One library may be reached by two paths.
foreach(name IN LISTS twice_FILENAMES)
  list(GET twice_${name} 0 path)
  list(APPEND needed "${path}")
endforeach()
file(INSTALL ${needed} ${opened} DESTINATION "${CMAKE_INSTALL_PREFIX}/${folder}"
     TYPE SHARED_LIBRARY FOLLOW_SYMLINK_CHAIN)

# conda's compiler adds its own prefix to the search path, so the path is replaced as a whole.
file(RPATH_SET FILE "$ENV{DESTDIR}${CMAKE_INSTALL_PREFIX}/${installed}" NEW_RPATH "${rpath}")
