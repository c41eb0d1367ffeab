# Installs the headers, the package that find_package(larder) reads and, where it is built, the program.
include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

set(package_dir ${CMAKE_INSTALL_DATADIR}/cmake/larder)

install(DIRECTORY include/larder DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(TARGETS larder EXPORT larder INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(EXPORT larder NAMESPACE larder:: FILE larder-targets.cmake DESTINATION ${package_dir})
install(FILES cmake/larder-config.cmake DESTINATION ${package_dir})
# The C interface is installed as source, since it has to be compiled for the firmware's chip.
install(DIRECTORY c DESTINATION ${package_dir})

# ARCH_INDEPENDENT lets a 32-bit firmware build use a package installed on a 64-bit host.
write_basic_package_version_file(larder-config-version.cmake COMPATIBILITY SameMajorVersion ARCH_INDEPENDENT)
install(FILES ${PROJECT_BINARY_DIR}/larder-config-version.cmake DESTINATION ${package_dir})
install(FILES LICENSE DESTINATION ${CMAKE_INSTALL_DOCDIR})

if(LARDER_PROGRAM)
  install(TARGETS larder-cli COMPONENT program)
  include(cmake/package.cmake)
endif()
