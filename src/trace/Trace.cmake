# What reads traces, and what records a GPU's work. src/CMakeLists.txt includes it.

# The page is compiled in, so that any program can write one.
set(page_folder ${CMAKE_CURRENT_LIST_DIR}/page)
file(GLOB page_scripts CONFIGURE_DEPENDS ${page_folder}/*.js)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS
             ${page_folder}/page.html ${page_folder}/page.css ${page_scripts})
file(READ ${page_folder}/page.html page_html)
file(READ ${page_folder}/page.css page_style)
set(page_script "")
foreach(path ${page_scripts})
  file(READ ${path} text)
  string(APPEND page_script "R\"page(${text})page\",\n")
endforeach()
configure_file(${CMAKE_CURRENT_LIST_DIR}/page_text.cpp.in page_text.cpp @ONLY)

target_sources(spillway PRIVATE
  ${CMAKE_CURRENT_BINARY_DIR}/page_text.cpp
  trace/breakdown.cpp
  trace/commands.cpp
  trace/events.cpp
  trace/feed.cpp
  trace/findings.cpp
  trace/kernels.cpp
  trace/output.cpp
  trace/page.cpp
  trace/parts.cpp
  trace/reader.cpp
  trace/record.cpp
  trace/summary.cpp)
if(NOT SPILLWAY_HAS_CUDA)
  return()
endif()

set(cupti_hints ${CUDAToolkit_INCLUDE_DIRS} ${CUDAToolkit_LIBRARY_DIR}
                ${CUDAToolkit_BIN_DIR}/../extras/CUPTI)
find_path(SPILLWAY_CUPTI_INCLUDE_DIR cupti.h HINTS ${cupti_hints} PATH_SUFFIXES include)
find_library(SPILLWAY_CUPTI_LIBRARY NAMES libcupti.so.${CUDAToolkit_VERSION_MAJOR}
             HINTS ${cupti_hints} PATH_SUFFIXES lib lib64)
if(NOT SPILLWAY_CUPTI_INCLUDE_DIR OR NOT SPILLWAY_CUPTI_LIBRARY)
  message(STATUS "Building without CUPTI: traces will lack the GPU's kernels and copies")
  target_sources(spillway PRIVATE device/cuda/activity_absent.cpp)
  return()
endif()

# The driver loads this one into other people's programs, so it links neither MPI nor CUDA.
add_library(spillway-record MODULE base/recorder.cpp trace/injection.cpp)
set_target_properties(spillway-record PROPERTIES
  CXX_VISIBILITY_PRESET hidden
  VISIBILITY_INLINES_HIDDEN ON
  UNITY_BUILD ON
  LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${CMAKE_INSTALL_LIBDIR})
target_compile_features(spillway-record PRIVATE cxx_std_20)
target_include_directories(spillway-record PRIVATE . ${PROJECT_SOURCE_DIR}/include)
target_link_libraries(spillway-record PRIVATE Threads::Threads nlohmann_json::nlohmann_json
                                              ${CMAKE_DL_LIBS})
spillway_warnings(spillway-record)
install(TARGETS spillway-record LIBRARY DESTINATION ${CMAKE_INSTALL_LIBDIR})

foreach(target spillway spillway-record)
  target_sources(${target} PRIVATE device/cuda/activity.cpp device/cuda/occupancy.cpp)
  target_include_directories(${target} SYSTEM PRIVATE ${SPILLWAY_CUPTI_INCLUDE_DIR}
                                                      ${CUDAToolkit_INCLUDE_DIRS})
  target_compile_definitions(${target} PRIVATE SPILLWAY_CUPTI_LIBRARY="${SPILLWAY_CUPTI_LIBRARY}")
endforeach()
