cmake_minimum_required(VERSION 3.25)
project(tiksim VERSION 0.1.0 DESCRIPTION "An open simulator of Ascend AI cores" LANGUAGES CXX)

option(TIKSIM_TESTS "Build the tests and benchmarks" ${PROJECT_IS_TOP_LEVEL})
option(TIKSIM_WERROR "Treat warnings as errors" OFF)

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "The build type" FORCE)
endif()

include(cmake/dependencies.cmake)
include(cmake/targets.cmake)

# One shared library, which the command and users' kernels both load. Each layer adds its objects.
add_library(tiksim SHARED)
add_library(tiksim::tiksim ALIAS tiksim)
target_compile_features(tiksim PUBLIC cxx_std_20)
target_link_options(tiksim PRIVATE -Wl,-Bsymbolic-functions)
# A linker with a sysroot of its own, as conda's has, does not follow the library's run path.
cmake_path(GET TIKSIM_SYSTEMC_LIBRARY PARENT_PATH systemc_folder)
target_link_options(tiksim INTERFACE $<BUILD_INTERFACE:-Wl,-rpath-link,${systemc_folder}>)

add_subdirectory(memory-model)
add_subdirectory(sim)
add_subdirectory(kernels)
add_subdirectory(traces)
add_subdirectory(tools)
include(cmake/install.cmake)

if(TIKSIM_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
