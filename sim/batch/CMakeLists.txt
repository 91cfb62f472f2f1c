# Many runs at once: regression tests, sweeps and tuning.
tiksim_layer(tiksim_batch FOLDERS . PRIVATE tiksim_sim_internals nlohmann_json::nlohmann_json)

# Baselines record a hash of the timing model, to tell a change of it from a change of a kernel.
file(GLOB_RECURSE timing_sources CONFIGURE_DEPENDS ../timing/*pp
  ${PROJECT_SOURCE_DIR}/memory-model/src/l2*.cpp ${PROJECT_SOURCE_DIR}/memory-model/src/*bank*.cpp)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${timing_sources})
set(timing_hash "")
foreach(source IN LISTS timing_sources)
  file(SHA1 ${source} source_hash)
  string(SHA1 timing_hash "${timing_hash}${source_hash}")
endforeach()
set_property(SOURCE model_fingerprint.cpp PROPERTY COMPILE_DEFINITIONS
  TIKSIM_TIMING_HASH="${timing_hash}")
