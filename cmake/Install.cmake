# The program finds its recipes from its own place, so a build or an installation can be moved.
set(data_dir ${CMAKE_INSTALL_DATADIR}/vendorctl)
file(RELATIVE_PATH recipes_from_program ${CMAKE_INSTALL_FULL_BINDIR}
     ${CMAKE_INSTALL_FULL_DATADIR}/vendorctl/recipes)
set_property(SOURCE lib/recipe/find.c APPEND PROPERTY COMPILE_DEFINITIONS
             VC_RECIPES_FROM_PROGRAM="${recipes_from_program}")
file(REAL_PATH ${PROJECT_BINARY_DIR} real_build)
file(REAL_PATH ${PROJECT_SOURCE_DIR} real_source)
file(RELATIVE_PATH recipes_from_build ${real_build} ${real_source}/recipes)
file(CREATE_LINK ${recipes_from_build} ${PROJECT_BINARY_DIR}/shipped-recipes SYMBOLIC)

install(TARGETS vendorctl)
install(DIRECTORY recipes patches DESTINATION ${data_dir} PATTERN pack.sh EXCLUDE
        PATTERN checkout.sh PERMISSIONS OWNER_READ OWNER_WRITE OWNER_EXECUTE
                                        GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)
install(FILES docs/recipe.schema.json DESTINATION ${data_dir})
install(DIRECTORY docs TYPE DOC FILES_MATCHING PATTERN *.md)
foreach(section 1 5 7)
  install(DIRECTORY man/ DESTINATION ${CMAKE_INSTALL_MANDIR}/man${section}
          FILES_MATCHING PATTERN *.${section})
endforeach()

include(CMakePackageConfigHelpers)
write_basic_package_version_file(VendorctlConfigVersion.cmake COMPATIBILITY AnyNewerVersion
                                 ARCH_INDEPENDENT)
install(FILES cmake/VendorctlConfig.cmake ${PROJECT_BINARY_DIR}/VendorctlConfigVersion.cmake
        DESTINATION ${CMAKE_INSTALL_DATADIR}/cmake/Vendorctl)

# The program writes its own completions. This runs at installation, so that it is enough to have
# built the program.
if(NOT CMAKE_CROSSCOMPILING)
  install(CODE "set(program \"$<TARGET_FILE:vendorctl>\")
                set(share \"${CMAKE_INSTALL_DATADIR}\")")
  install(SCRIPT cmake/InstallCompletions.cmake)
endif()

option(VENDORCTL_BUNDLE "Install the libraries too, for a tarball that runs from anywhere" OFF)
if(VENDORCTL_BUNDLE)
  file(RELATIVE_PATH libraries_from_program ${CMAKE_INSTALL_FULL_BINDIR}
       ${CMAKE_INSTALL_FULL_LIBDIR}/vendorctl)
  # Unlike a RUNPATH, an RPATH also serves the libraries' own needs, and comes before the
  # LD_LIBRARY_PATH that a cluster's modules set.
  target_link_options(vendorctl PRIVATE LINKER:--disable-new-dtags)
  set_target_properties(vendorctl PROPERTIES INSTALL_RPATH $ORIGIN/${libraries_from_program})
  install(CODE "set(program \"$<TARGET_FILE:vendorctl>\")
                set(installed \"${CMAKE_INSTALL_BINDIR}/vendorctl\")
                set(opened \"${VENDORCTL_LAZY_LIBRARIES}\")
                set(folder \"${CMAKE_INSTALL_LIBDIR}/vendorctl\")
                set(rpath \"\$ORIGIN/${libraries_from_program}\")")
  install(SCRIPT cmake/InstallLibraries.cmake)
  set(CPACK_GENERATOR TGZ)
else()
  # Libraries outside the system's folders, such as conda's, are found where they were at the build.
  set_target_properties(vendorctl PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON
                                             INSTALL_RPATH "${CMAKE_INSTALL_RPATH};${CMAKE_BUILD_RPATH}")
  set(CPACK_GENERATOR DEB)
endif()

string(TOLOWER ${CMAKE_SYSTEM_NAME}-${CMAKE_SYSTEM_PROCESSOR} CPACK_SYSTEM_NAME)
set(CPACK_PACKAGE_CONTACT "The vendorctl project")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "pinned and patched third-party sources for Bazel and CMake")
set(CPACK_PACKAGE_DESCRIPTION "vendorctl turns a recipe of pinned archives, commits and changes
into source trees. It fills offline mirrors, and tells which changes
will survive the next upstream version.")
set(CPACK_STRIP_FILES ON)
set(CPACK_VERBATIM_VARIABLES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "ca-certificates, openssh-client")
set(CPACK_VENDORCTL_OPENED ${VENDORCTL_LAZY_LIBRARIES})
set(CPACK_PROJECT_CONFIG_FILE ${PROJECT_SOURCE_DIR}/cmake/PackageDebian.cmake)
include(CPack)
