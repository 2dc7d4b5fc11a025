# Run at installation with `program` and `share` set.
function(install_completion shell folder name)
  execute_process(COMMAND "${program}" completions ${shell} OUTPUT_VARIABLE script
                  COMMAND_ERROR_IS_FATAL ANY)
  cmake_path(APPEND CMAKE_INSTALL_PREFIX "${share}" ${folder} ${name} OUTPUT_VARIABLE path)
  message(STATUS "Installing: $ENV{DESTDIR}${path}")
  file(WRITE "$ENV{DESTDIR}${path}" "${script}")
  file(CHMOD "$ENV{DESTDIR}${path}" PERMISSIONS OWNER_READ OWNER_WRITE GROUP_READ WORLD_READ)
  set(CMAKE_INSTALL_MANIFEST_FILES ${CMAKE_INSTALL_MANIFEST_FILES} "${path}" PARENT_SCOPE)
endfunction()

install_completion(bash bash-completion/completions vendorctl)
# Under /usr, Debian's zsh looks only in a folder of its own.
if(CMAKE_INSTALL_PREFIX MATCHES "/usr$" AND EXISTS /etc/debian_version)
  install_completion(zsh zsh/vendor-completions _vendorctl)
else()
  install_completion(zsh zsh/site-functions _vendorctl)
endif()
