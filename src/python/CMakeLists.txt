find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module)
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir
                OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE)
find_package(nanobind CONFIG REQUIRED)
find_package(MPI REQUIRED COMPONENTS C)
find_package(fmt REQUIRED)

set(package ${PROJECT_BINARY_DIR}/python/spillway)
nanobind_add_module(spillway_python NB_SUPPRESS_WARNINGS
  native/bridge.cpp native/files.cpp native/launches.cpp native/library.cpp native/module.cpp)
target_include_directories(spillway_python PRIVATE ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(spillway_python PRIVATE spillway::spillway fmt::fmt ${CMAKE_DL_LIBS})
# Compiled kernels link against the module, and find it among the loaded ones by this name.
target_link_options(spillway_python PRIVATE LINKER:-soname,libspillway_python.so
                    LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/native/exports.map)
set_target_properties(spillway_python PROPERTIES OUTPUT_NAME _native
                      LIBRARY_OUTPUT_DIRECTORY ${package} UNITY_BUILD ON)
spillway_warnings(spillway_python)

set(cuda_root "")
if(SPILLWAY_HAS_CUDA)
  find_package(CUDAToolkit REQUIRED)
  if(CUDAToolkit_VERSION VERSION_GREATER_EQUAL 13) # For the libcu++ that NVRTC reads.
    cmake_path(GET CUDAToolkit_BIN_DIR PARENT_PATH cuda_root)
    target_compile_definitions(spillway_python PRIVATE SPILLWAY_HAS_CUDA)
  else()
    message(WARNING "The Python package will run on the CPU alone, since a GPU needs CUDA 13")
  endif()
endif()
target_compile_definitions(spillway_python PRIVATE SPILLWAY_CUDA_ROOT="${cuda_root}"
                                                   SPILLWAY_VERSION="${PROJECT_VERSION}")

# With build/python on PYTHONPATH, the package runs from the sources.
file(MAKE_DIRECTORY ${package}/include/python)
file(GLOB sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/spillway
     spillway/*.py spillway/*.pyi spillway/py.typed)
foreach(name ${sources})
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/spillway/${name} ${package}/${name} SYMBOLIC)
endforeach()
file(CREATE_LINK ${PROJECT_SOURCE_DIR}/include/spillway ${package}/include/spillway SYMBOLIC)
file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/kernels ${package}/include/python/kernels SYMBOLIC)

set(in_wheel COMPONENT python EXCLUDE_FROM_ALL)
install(TARGETS spillway_python DESTINATION spillway ${in_wheel})
install(DIRECTORY ${PROJECT_SOURCE_DIR}/include/spillway DESTINATION spillway/include ${in_wheel})
install(DIRECTORY kernels DESTINATION spillway/include/python ${in_wheel})
