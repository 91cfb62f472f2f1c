file(GLOB cli_sources CONFIGURE_DEPENDS cli/*.cpp)
add_executable(tiksim_cli ${cli_sources})
add_executable(tiksim::cli ALIAS tiksim_cli)
set_target_properties(tiksim_cli PROPERTIES OUTPUT_NAME tiksim EXPORT_NAME cli)
target_link_libraries(tiksim_cli PRIVATE tiksim fmt::fmt Boost::program_options)

if(TIKSIM_TESTS)
  file(GLOB benchmark_sources CONFIGURE_DEPENDS benchmark/*.cpp)
  add_executable(tiksim_benchmark ${benchmark_sources})
  target_link_libraries(tiksim_benchmark PRIVATE tiksim tiksim_support_internals fmt::fmt Boost::program_options
    nlohmann_json::nlohmann_json PkgConfig::openblas)
  target_compile_options(tiksim_benchmark PRIVATE -O0)  # It spends its time in other programs.
  target_compile_definitions(tiksim_benchmark PRIVATE TIKSIM_PROBES="${CMAKE_CURRENT_SOURCE_DIR}/benchmark/probes")
  add_dependencies(tiksim_benchmark tiksim_cli)
endif()
