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
