# A user's project, written against release f8eb918. It is never edited.
cmake_minimum_required(VERSION 3.25)
project(released-programs LANGUAGES C CXX Fortran)

find_package(spillway 0.1 REQUIRED)
find_package(MPI REQUIRED COMPONENTS Fortran)
spillway_setup()

add_executable(released-cpp)
spillway_kernel_sources(released-cpp client.cu)
target_link_libraries(released-cpp PRIVATE spillway::spillway)

add_executable(released-c client.c)
target_link_libraries(released-c PRIVATE spillway::spillway_c)

add_executable(released-fortran ${spillway_FORTRAN_MODULE} client.f90)
target_link_libraries(released-fortran PRIVATE spillway::spillway_c MPI::MPI_Fortran)
