# Run by CPack: adds the packages of the libraries that dpkg-shlibdeps cannot see.
if(CPACK_GENERATOR STREQUAL "DEB")
  set(packages "")
  foreach(library IN LISTS CPACK_VENDORCTL_OPENED)
    file(REAL_PATH "${library}" library)
    get_filename_component(name "${library}" NAME)
    execute_process(COMMAND dpkg-query --search "*/${name}" OUTPUT_VARIABLE owner
                    COMMAND_ERROR_IS_FATAL ANY)
    string(REGEX MATCH "^[^:]+" package "${owner}")
    execute_process(COMMAND dpkg-query --show "--showformat=\${source:Upstream-Version}" ${package}
                    OUTPUT_VARIABLE version COMMAND_ERROR_IS_FATAL ANY)
    list(APPEND packages "${package} (>= ${version})")
  endforeach()
  list(JOIN packages ", " CPACK_DEBIAN_PACKAGE_DEPENDS)
endif()
