# Installs the build in BUILD/installed, and builds the examples against that in BUILD/examples.
load_cache(${BUILD} READ_WITH_PREFIX "" CMAKE_GENERATOR CMAKE_HOME_DIRECTORY SPILLWAY_WERROR)
set(settings -G ${CMAKE_GENERATOR} -DCMAKE_PREFIX_PATH=${BUILD}/installed)
foreach(name CMAKE_CXX_COMPILER CMAKE_CUDA_ARCHITECTURES CMAKE_CUDA_COMPILER_LAUNCHER)
  load_cache(${BUILD} READ_WITH_PREFIX "" ${name})
  string(REPLACE ";" "\\;" value "${${name}}")
  list(APPEND settings "-D${name}=${value}")
endforeach()
if(SPILLWAY_WERROR)
  list(APPEND settings -DCMAKE_COMPILE_WARNING_AS_ERROR=ON -DCMAKE_CXX_FLAGS=-Wall\ -Wextra
       -DCMAKE_Fortran_FLAGS=-Wall\ -Wextra -DCMAKE_CUDA_FLAGS=-Xcompiler=-Wall,-Wextra,-Werror)
endif()
cmake_host_system_information(RESULT cores QUERY NUMBER_OF_LOGICAL_CORES)
if(DEFINED ENV{CMAKE_BUILD_PARALLEL_LEVEL})
  set(cores $ENV{CMAKE_BUILD_PARALLEL_LEVEL})
endif()

execute_process(COMMAND ${CMAKE_COMMAND} --install ${BUILD} --prefix ${BUILD}/installed
                OUTPUT_QUIET COMMAND_ERROR_IS_FATAL ANY)
execute_process(COMMAND ${CMAKE_COMMAND} -S ${CMAKE_HOME_DIRECTORY}/apps/examples -B ${BUILD}/examples
                        ${settings} COMMAND_ERROR_IS_FATAL ANY)
execute_process(COMMAND ${CMAKE_COMMAND} --build ${BUILD}/examples --parallel ${cores}
                COMMAND_ERROR_IS_FATAL ANY)
