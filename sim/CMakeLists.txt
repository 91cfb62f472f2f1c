# The DSL's headers, in include/, are all that a kernel sees. Those of run/include are for programs
# that run kernels.
tiksim_layer(tiksim_isa FOLDERS isa INCLUDE include USES tiksim_memory)
target_include_directories(tiksim_isa PRIVATE .)

add_library(tiksim_dsl INTERFACE)
target_link_libraries(tiksim_dsl INTERFACE tiksim_isa)

tiksim_layer(tiksim_sim FOLDERS advice check dsl exec run INCLUDE run/include USES tiksim_dsl
  PRIVATE Boost::context Threads::Threads PkgConfig::highway PkgConfig::toml
          nlohmann_json::nlohmann_json ${CMAKE_DL_LIBS})
target_include_directories(tiksim_sim PRIVATE .)
# Highway includes this file again for each instruction set.
set_property(SOURCE exec/values/simd.cpp PROPERTY SKIP_UNITY_BUILD_INCLUSION ON)
set_property(SOURCE run/process/installation.cpp PROPERTY COMPILE_DEFINITIONS
  TIKSIM_VERSION="${PROJECT_VERSION}")

# Private headers, for the other folders here and for their tests.
add_library(tiksim_sim_internals INTERFACE)
target_include_directories(tiksim_sim_internals INTERFACE . run/include)
target_link_libraries(tiksim_sim_internals INTERFACE tiksim_dsl)

add_subdirectory(accuracy)
add_subdirectory(batch)
add_subdirectory(chip)
add_subdirectory(timing)
