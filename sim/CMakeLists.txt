# The floors of docs/architecture.md, from the ground up.
tiksim_folder(support USES memory PRIVATE tomlplusplus::tomlplusplus)
set_property(SOURCE support/version.cpp PROPERTY COMPILE_DEFINITIONS
  TIKSIM_VERSION="${PROJECT_VERSION}")

# Descriptions
tiksim_folder(isa USES support)
tiksim_folder(chip USES isa)
file(GLOB chip_files CONFIGURE_DEPENDS chip/data/*.toml)
tiksim_embed(tiksim_chip builtin_chips.inc ${chip_files})

# The parts of the device
tiksim_folder(check USES isa)
tiksim_folder(values USES isa PRIVATE PkgConfig::highway)
# Highway includes this file again for each instruction set.
set_property(SOURCE values/simd.cpp PROPERTY SKIP_UNITY_BUILD_INCLUSION ON)
tiksim_folder(timing USES chip PRIVATE tiksim_systemc)

# The device
tiksim_folder(exec USES check values timing PRIVATE Boost::context Threads::Threads)
tiksim_folder(advice USES exec)
tiksim_folder(device USES advice)

# Front ends
tiksim_folder(dsl USES device)
tiksim_folder(ascendc USES device PRIVATE ${CMAKE_DL_LIBS})
include(${PROJECT_SOURCE_DIR}/cmake/prelude.cmake)

# One run
tiksim_folder(report USES device PRIVATE nlohmann_json::nlohmann_json)
tiksim_folder(host USES dsl ascendc
  PRIVATE ${CMAKE_DL_LIBS} Threads::Threads nlohmann_json::nlohmann_json)
target_compile_definitions(tiksim_host PRIVATE TIKSIM_ASCENDC_FLAGS="${ascendc_flags}")
tiksim_folder(run USES host report PRIVATE nlohmann_json::nlohmann_json)

# Many runs
tiksim_folder(batch USES run PRIVATE nlohmann_json::nlohmann_json)
tiksim_folder(accuracy USES run PRIVATE nlohmann_json::nlohmann_json)
tiksim_embed(tiksim_accuracy measured.inc ${CMAKE_CURRENT_SOURCE_DIR}/accuracy/data/measured.csv)

# Baselines record a hash of all that sets cycles, to tell a change of it from a change of a kernel.
# That is the timing model, and also whatever chooses the instructions and their waits.
set(patterns isa chip check timing exec device dsl ascendc)
list(TRANSFORM patterns APPEND /*pp)
file(GLOB_RECURSE timing_sources CONFIGURE_DEPENDS ${patterns} ascendc/*.h
  ${PROJECT_SOURCE_DIR}/memory-model/*pp ${PROJECT_SOURCE_DIR}/kernels/*pp)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${timing_sources})
set(timing_hash "")
foreach(source IN LISTS timing_sources)
  file(SHA1 ${source} source_hash)
  string(SHA1 timing_hash "${timing_hash}${source_hash}")
endforeach()
set_property(SOURCE batch/model_fingerprint.cpp PROPERTY COMPILE_DEFINITIONS
  TIKSIM_TIMING_HASH="${timing_hash}")
