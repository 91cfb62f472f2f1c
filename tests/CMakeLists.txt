find_package(GTest REQUIRED)

add_custom_target(unit_tests)

# Each folder that holds *_test.cpp files becomes one program: sim/check gives sim_check_test.
file(GLOB_RECURSE test_files CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *_test.cpp)
list(TRANSFORM test_files REPLACE "/[^/]*$" "" OUTPUT_VARIABLE test_folders)
list(REMOVE_DUPLICATES test_folders)

foreach(folder IN LISTS test_folders)
  string(REGEX REPLACE "[/-]" "_" name ${folder}_test)
  file(GLOB sources CONFIGURE_DEPENDS ${folder}/*.cpp)
  add_executable(${name} ${sources})
  target_include_directories(${name} PRIVATE . ${PROJECT_SOURCE_DIR}/sim ${PROJECT_SOURCE_DIR}/kernels)
  target_link_libraries(${name} PRIVATE tiksim fmt::fmt GTest::gmock_main)
  target_compile_options(${name} PRIVATE -O0)  # Tests spend their time in the library.
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
  include(${CMAKE_CURRENT_SOURCE_DIR}/${folder}/extra.cmake OPTIONAL)
  add_test(NAME ${name} COMMAND ${name} --gtest_brief=1 WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
  # The others run whole kernels or other programs, which takes too long under the sanitizers.
  if(folder MATCHES "^(fuzz|memory-model|sim|traces)" AND NOT folder STREQUAL "sim/advice")
    set_tests_properties(${name} PROPERTIES LABELS unit)
    add_dependencies(unit_tests ${name})
  endif()
endforeach()

add_test(NAME install_test COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/install_test.sh ${PROJECT_BINARY_DIR}
  -DCMAKE_CXX_COMPILER=${CMAKE_CXX_COMPILER} -DCMAKE_CXX_FLAGS=${CMAKE_CXX_FLAGS})

# The first Python on PATH may not be the one that has numpy and pytest.
find_program(TIKSIM_TEST_PYTHON python3 HINTS /usr/bin REQUIRED)
add_test(NAME python_test COMMAND ${TIKSIM_TEST_PYTHON} -B -m pytest -q -p no:cacheprovider
  ${CMAKE_CURRENT_SOURCE_DIR}/python)
set_tests_properties(python_test install_test PROPERTIES
  ENVIRONMENT "PYTHONPATH=${PROJECT_BINARY_DIR}/python;TIKSIM_PYTHON=${TIKSIM_TEST_PYTHON}")

# After an intended change, `tiksim test kernels --update` rewrites the baselines.
add_test(NAME kernel_scenarios COMMAND tiksim_cli test kernels WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})

add_test(NAME docs_test COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/docs_test.sh $<TARGET_FILE_DIR:tiksim_cli>)
set_tests_properties(docs_test PROPERTIES COST 100)  # The longest starts first.
