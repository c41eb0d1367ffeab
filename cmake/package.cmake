# The Debian package that `cpack` makes: the program, its services, the broker's configuration and the manual.

# `cmake --install` leaves these out, since only the package's scripts create the services' users.
set(in_package COMPONENT package EXCLUDE_FROM_ALL)
foreach(unit larder-receive.service larder-send.service)
  install(FILES deploy/${unit} DESTINATION lib/systemd/system ${in_package})
  install(FILES deploy/debian/package.conf DESTINATION lib/systemd/system/${unit}.d ${in_package})
endforeach()
install(FILES deploy/debian/sysusers.conf DESTINATION lib/sysusers.d RENAME larder.conf ${in_package})
install(DIRECTORY deploy/mosquitto deploy/prometheus DESTINATION share/larder ${in_package})
install(DIRECTORY docs DESTINATION share/doc/larder ${in_package})
install(FILES README.md CHANGELOG.md DESTINATION share/doc/larder ${in_package})
install(FILES LICENSE DESTINATION share/doc/larder RENAME copyright ${in_package})
install(FILES ${DYGRAPHS_LICENCE} DESTINATION share/doc/larder RENAME copyright-dygraphs ${in_package})

set(CPACK_GENERATOR DEB)
set(CPACK_COMPONENTS_ALL program package)
set(CPACK_COMPONENTS_GROUPING ALL_COMPONENTS_IN_ONE)
set(CPACK_DEB_COMPONENT_INSTALL ON)
set(CPACK_STRIP_FILES ON)
# Otherwise the folders' modes would follow the umask of whoever builds it.
set(CPACK_INSTALL_DEFAULT_DIRECTORY_PERMISSIONS
    OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)

set(CPACK_PACKAGE_CONTACT "The Larder authors" CACHE STRING "The package's maintainer, as Name <address>")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "Store-and-forward for MQTT devices on bad links")
set(CPACK_DEBIAN_PACKAGE_DESCRIPTION "The receiver, a sender for gateways, and the commands that watch a fleet.")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION net)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_DEPENDS "tzdata, systemd | systemd-standalone-sysusers | systemd-sysusers")
# The demo needs mosquitto. A gateway, or a receiver whose broker is elsewhere, does not.
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "mosquitto, ca-certificates")
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "sqlite3, postgresql")
set(CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA ${PROJECT_SOURCE_DIR}/deploy/debian/postinst
                                       ${PROJECT_SOURCE_DIR}/deploy/debian/prerm)
set(CPACK_DEBIAN_PACKAGE_CONTROL_STRICT_PERMISSION ON)
include(CPack)
