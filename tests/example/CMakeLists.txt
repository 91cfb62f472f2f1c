# A user's project: one kernel, its scenarios and its tests. docs/regression.md walks through it.
cmake_minimum_required(VERSION 3.25)
project(my_kernels CXX)

set(TIKSIM_GIT "" CACHE STRING "Build tiksim from this repository, instead of using an installed one")
if(TIKSIM_GIT)
  include(FetchContent)
  FetchContent_Declare(tiksim GIT_REPOSITORY ${TIKSIM_GIT} GIT_TAG main)
  FetchContent_MakeAvailable(tiksim)
else()
  find_package(tiksim 0.1 REQUIRED)
endif()
find_package(GTest REQUIRED)

add_executable(compare_chips programs/compare_chips.cpp)
target_link_libraries(compare_chips PRIVATE tiksim::tiksim)

add_executable(scale_test scale_test.cpp scale.cpp)
target_link_libraries(scale_test PRIVATE tiksim::tiksim GTest::gmock_main)

enable_testing()
add_test(NAME scale_test COMMAND scale_test)
add_test(NAME scenarios COMMAND tiksim::cli test ${PROJECT_SOURCE_DIR}/scenarios)
