# A user's project. With SPILLWAY_GIT it fetches the library; otherwise it finds it installed.
cmake_minimum_required(VERSION 3.25)
project(outside LANGUAGES CXX)

if(SPILLWAY_GIT)
  include(FetchContent)
  FetchContent_Declare(spillway GIT_REPOSITORY ${SPILLWAY_GIT} GIT_TAG main)
  FetchContent_MakeAvailable(spillway)
else()
  find_package(spillway 0.1 REQUIRED)
endif()
spillway_setup()

add_executable(squares)
spillway_kernel_sources(squares squares.cu)
target_link_libraries(squares PRIVATE spillway::spillway)
