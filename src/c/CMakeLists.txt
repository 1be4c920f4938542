find_package(MPI REQUIRED COMPONENTS C)
find_package(fmt REQUIRED)

# A shared library that holds the static one, so that C and Fortran link nothing else.
add_library(spillway_c SHARED arrays.cpp runtime.cpp tiles.cpp)
add_library(spillway::spillway_c ALIAS spillway_c)
spillway_kernel_sources(spillway_c reductions.cu)
target_include_directories(spillway_c
  PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
         $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>
  PRIVATE ${PROJECT_SOURCE_DIR}/src)
target_compile_definitions(spillway_c PUBLIC OMPI_SKIP_MPICXX MPICH_SKIP_MPICXX)
target_link_libraries(spillway_c PUBLIC MPI::MPI_C PRIVATE spillway::spillway fmt::fmt)
target_link_options(spillway_c PRIVATE LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
set_target_properties(spillway_c PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION 0)
spillway_warnings(spillway_c)
if(SPILLWAY_SANITIZE)
  target_compile_options(spillway_c PRIVATE -O0)
endif()

file(RELATIVE_PATH from_pkg_config ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig ${CMAKE_INSTALL_FULL_INCLUDEDIR})
configure_file(spillway.pc.in spillway.pc @ONLY)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/spillway.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
install(TARGETS spillway_c EXPORT spillway-targets)
