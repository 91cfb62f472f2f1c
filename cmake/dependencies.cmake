# All are Debian 12 packages; tools/packages.txt lists them.
find_package(PkgConfig REQUIRED)
find_package(Threads REQUIRED)
find_package(Boost REQUIRED COMPONENTS context program_options)
find_package(fmt REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(SQLite3 REQUIRED)
find_package(tomlplusplus REQUIRED)
pkg_check_modules(highway REQUIRED IMPORTED_TARGET libhwy)
pkg_check_modules(openblas REQUIRED IMPORTED_TARGET openblas)

# SystemC may lie under any prefix. Its headers refuse to link under the name of another C++
# standard than it was built with, and Debian's is C++17.
set(TIKSIM_SYSTEMC_STANDARD 201703L CACHE STRING "The value of __cplusplus in SystemC's own build")
find_path(TIKSIM_SYSTEMC_HEADERS systemc.h HINTS ENV SYSTEMC_HOME PATH_SUFFIXES include REQUIRED)
find_library(TIKSIM_SYSTEMC_LIBRARY systemc HINTS ENV SYSTEMC_HOME
  PATH_SUFFIXES lib lib64 lib-linux64 lib-linuxaarch64 lib/${CMAKE_SYSTEM_PROCESSOR}-linux-gnu
  REQUIRED)
add_library(tiksim_systemc UNKNOWN IMPORTED)
set_target_properties(tiksim_systemc PROPERTIES
  IMPORTED_LOCATION ${TIKSIM_SYSTEMC_LIBRARY}
  INTERFACE_INCLUDE_DIRECTORIES ${TIKSIM_SYSTEMC_HEADERS}
  INTERFACE_COMPILE_DEFINITIONS SC_CPLUSPLUS=${TIKSIM_SYSTEMC_STANDARD})
