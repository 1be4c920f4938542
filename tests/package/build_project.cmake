# Builds the project in SOURCE into BUILD/NAME, against the package in BUILD/installed.
load_cache(${BUILD} READ_WITH_PREFIX "" CMAKE_GENERATOR SPILLWAY_WERROR)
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

execute_process(COMMAND ${CMAKE_COMMAND} -S ${SOURCE} -B ${BUILD}/${NAME} ${settings}
                COMMAND_ERROR_IS_FATAL ANY)
execute_process(COMMAND ${CMAKE_COMMAND} --build ${BUILD}/${NAME} --parallel ${cores}
                COMMAND_ERROR_IS_FATAL ANY)
