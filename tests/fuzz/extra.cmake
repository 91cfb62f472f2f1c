# With Clang, `tools/fuzz` builds this program.
add_executable(tiksim_fuzz EXCLUDE_FROM_ALL fuzz/libfuzzer/main.cpp fuzz/programs.cpp fuzz/targets.cpp)
target_include_directories(tiksim_fuzz PRIVATE . ${PROJECT_SOURCE_DIR}/sim)
target_link_libraries(tiksim_fuzz PRIVATE tiksim)
target_link_options(tiksim_fuzz PRIVATE -fsanitize=fuzzer)
