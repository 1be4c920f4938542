include(CMakePackageConfigHelpers)

set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/spillway)
install(TARGETS spillway EXPORT spillway-targets)
install(DIRECTORY include/spillway TYPE INCLUDE)
install(EXPORT spillway-targets NAMESPACE spillway:: DESTINATION ${package_dir})
install(FILES LICENSE README.md TYPE DOC)
install(DIRECTORY docs TYPE DOC)

configure_package_config_file(scripts/cmake/spillway-config.cmake.in spillway-config.cmake
                              INSTALL_DESTINATION ${package_dir} PATH_VARS CMAKE_INSTALL_INCLUDEDIR)
write_basic_package_version_file(spillway-config-version.cmake COMPATIBILITY AnyNewerVersion)
install(FILES ${PROJECT_BINARY_DIR}/spillway-config.cmake
              ${PROJECT_BINARY_DIR}/spillway-config-version.cmake
              scripts/cmake/Findhwloc.cmake scripts/cmake/SpillwayKernels.cmake
        DESTINATION ${package_dir})

if(PROJECT_IS_TOP_LEVEL)
  set(CPACK_GENERATOR TGZ)
  set(CPACK_PACKAGE_VENDOR Spillway)
  set(CPACK_RESOURCE_FILE_LICENSE ${PROJECT_SOURCE_DIR}/LICENSE)
  set(CPACK_SOURCE_IGNORE_FILES "/\\\\.git/;^${PROJECT_SOURCE_DIR}/build")
  include(CPack)
endif()
